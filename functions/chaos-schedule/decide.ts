// What a pass does next. It decides from its arguments alone, and when in doubt it creates nothing.
import { timestamp } from 'zeroloop';
import { engineName, slotInName } from './engines.ts';
import type { Note, Schedule, Status } from './kinds.ts';
import { dateOf, latestOf, openClaim, withClaim, withoutClaim, withProgress } from './ledger.ts';
import type { Slots } from './slots.ts';
import type { Invalid, SingleRun, Terms } from './terms.ts';

/** No create is sent this close to the window's end, since it would land outside. */
const LANDING_MS = 1000;
/** Added to the pause after a withdrawal, for whole-second times and for clocks that differ. */
export const CLOCK_SLACK_MS = 5000;

export interface Situation {
  schedule: Schedule;
  /** Already in agreement with the engines. */
  status: Status;
  terms: Terms | Invalid;
  now: Date;
  /** The longest that any pass lasts. */
  deadlineMs: number;
  /** This pass has tried to create the open claim's engine, in vain. */
  wasRefused?: boolean;
}

export interface Wake {
  at: Date;
  reason: string;
}

export interface Decision {
  status: Status;
  /** For `spec.scheduleState`. */
  state?: 'active' | 'complete' | undefined;
  /** To record once the status is saved. */
  news?: Note | undefined;
  warning?: Note;
  /** What the user must mend. */
  problem?: Note;
  /** The open claim in `status`, to be created now. */
  create?: { name: string; isStillDue(at: Date): boolean };
  stopActive?: boolean;
  wakes?: Wake[];
}

type Running = Situation & { terms: Terms };

export function decide(situation: Situation): Decision {
  const { schedule, status, terms, now } = situation;
  const state = schedule.spec?.scheduleState || 'active';
  const stopped = withoutClaim(schedule, status, now);
  if (state === 'halt') return halted(stopped);
  if (state === 'complete') return stopped.active?.length ? { status: stopped } : completed(stopped, now);
  if (state !== 'active') {
    const message = `spec.scheduleState: ${JSON.stringify(state.slice(0, 40))} is none of active, halt and complete`;
    return { status: stopped, problem: { reason: 'UnsupportedField', message } };
  }
  if ('problem' in terms) return { status: stopped, problem: { reason: 'FailedNeedsStart', message: terms.problem } };

  const { timing } = terms;
  const hasRunOut =
    'slot' in timing ? status.lastScheduleTime && !status.active?.length : timing.end && now >= timing.end;
  if (hasRunOut) return { ...completed(stopped, now), state: 'complete' };

  const resumed = withProgress(status, { status: status.lastScheduleTime ? 'running' : undefined, endTime: undefined });
  const running = { ...situation, status: resumed, terms };
  const claim = openClaim(status);
  return claim === undefined ? startRun(running) : finishClaim(running, claim);
}

function halted(status: Status): Decision {
  if (status.schedule?.status === 'halted') return { status };
  const news = { reason: 'ScheduleHalted', message: 'The schedule is halted' };
  return { status: withProgress(status, { status: 'halted' }), news };
}

function completed(status: Status, now: Date): Decision {
  const { status: phase, endTime = timestamp(now) } = status.schedule ?? {};
  return {
    status: withProgress(status, { status: 'completed', endTime, expectedNextRunTime: undefined }),
    news: phase === 'completed' ? undefined : { reason: 'ScheduleCompleted', message: 'The schedule is complete' },
  };
}

function finishClaim(running: Running, name: string): Decision {
  const { schedule, status, terms, now, wasRefused } = running;
  const { timing } = terms;
  const named = slotInName(schedule, name);
  const slot = named ?? dateOf(status.lastScheduleTime) ?? now;
  const isAsClaimed = 'slot' in timing ? !named && !(timing.notBefore && timing.notBefore > slot) : named !== undefined;

  if (isAsClaimed && mayStart(terms, slot, now)) {
    if (wasRefused) return sleep(running);
    return { status, create: { name, isStillDue: (at) => mayStart(terms, slot, at) } };
  }
  // An instance with a faster clock made the claim, and may be creating its engine at this moment.
  if (isAsClaimed && slot > now) return sleep(running, { at: slot, reason: 'a claimed run is due' });

  const withdrawn = { ...running, status: withoutClaim(schedule, status, now) };
  const decision = startRun(withdrawn);
  return isLate(terms, slot, now) ? { warning: dropped(slot), ...decision } : decision;
}

function startRun(running: Running): Decision {
  const { schedule, status, terms, now, deadlineMs } = running;
  const { timing } = terms;
  const isSingle = 'slot' in timing;
  const slot = isSingle ? singleSlot(timing, status, now) : dueSlot(timing, status, now);
  if (!slot) return sleep(running);
  if (isLate(terms, slot, now)) {
    const warning = dropped(slot);
    return isSingle ? { ...completed(status, now), state: 'complete', warning } : { ...sleep(running), warning };
  }

  // While a due slot waits, `expectedNextRunTime` stays, or it would rule that slot out.
  const waiting = { status, wakes: sleep(running).wakes ?? [] };
  const withdrawnAt = dateOf(status.zeroloop?.withdrawnClaim?.time);
  const safeAt = withdrawnAt && new Date(withdrawnAt.getTime() + deadlineMs + CLOCK_SLACK_MS);
  if (safeAt && safeAt > now) {
    return { status, wakes: [...waiting.wakes, { at: safeAt, reason: "a withdrawn claim's engine may still appear" }] };
  }
  const policy = schedule.spec?.concurrencyPolicy;
  if (status.active?.length && policy !== 'Allow') {
    if (policy === 'Replace') return { ...waiting, stopActive: true };
    const message = `The run for ${timestamp(slot)} is delayed: an earlier ChaosEngine is still active`;
    return { ...waiting, warning: { reason: 'MissEngine', message } };
  }

  const name = engineName(schedule, isSingle ? undefined : slot);
  return {
    ...sleep({ ...running, status: withClaim(schedule, status, name, slot, now) }),
    state: 'active',
    create: { name, isStillDue: (at) => mayStart(terms, slot, at) },
  };
}

function singleSlot({ slot, notBefore }: SingleRun, status: Status, now: Date): Date | undefined {
  return status.lastScheduleTime || (notBefore && notBefore > now) ? undefined : slot;
}

function dueSlot(slots: Slots, status: Status, now: Date): Date | undefined {
  const slot = isOpen(slots, now) ? slots.latest(now, dateOf(status.lastScheduleTime)) : undefined;
  const skippedUntil = dateOf(status.lastScheduleCompletionTime);
  // The announced time is a floor, so that an edited schedule does not apply backwards.
  const floor = dateOf(status.schedule?.expectedNextRunTime);
  return !slot || (skippedUntil && slot <= skippedUntil) || (floor && slot < floor) ? undefined : slot;
}

/** Announces the next slot, and lists the times at which something will be due. */
function sleep({ status, terms: { timing }, now }: Running, ...others: Wake[]): Decision {
  const last = dateOf(status.lastScheduleTime);
  const wakes = [...others];
  let next: Date | undefined;
  if ('slot' in timing) {
    if (!last && timing.notBefore) wakes.push({ at: timing.notBefore, reason: 'the run is due' });
  } else {
    next = timing.next(latestOf(now, dateOf(status.lastScheduleCompletionTime)), last);
    if (next) wakes.push({ at: next, reason: 'the next run is due' });
    if (timing.end) wakes.push({ at: timing.end, reason: 'the schedule ends' });
  }
  return { status: withProgress(status, { expectedNextRunTime: next && timestamp(next) }), wakes };
}

function mayStart(terms: Terms, slot: Date, at: Date): boolean {
  const { timing } = terms;
  if (isLate(terms, slot, at)) return false;
  // `now` has no time to wait for: its slot comes from the API server's clock, which may be ahead of ours.
  return 'slot' in timing ? !timing.notBefore || timing.notBefore <= at : slot <= at && isOpen(timing, at);
}

function isOpen(slots: Slots, at: Date): boolean {
  return slots.isInWindow(at) && slots.isInWindow(new Date(at.getTime() + LANDING_MS));
}

function isLate({ startingDeadlineMs }: Terms, slot: Date, at: Date): boolean {
  return startingDeadlineMs !== undefined && at.getTime() - slot.getTime() > startingDeadlineMs;
}

function dropped(slot: Date): Note {
  return {
    reason: 'MissEngine',
    message: `The run for ${timestamp(slot)} is dropped: its starting deadline has passed`,
  };
}
