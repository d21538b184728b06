import { checkObject } from '../api/check.ts';
import { ApiError, InvalidObject } from '../api/errors.ts';
import type { KubeObject, ObjectRef } from '../api/kind.ts';
import type { Context } from '../function.ts';
import { type Outcome, StartAgain, stalled } from '../outcome.ts';
import { addFinalizer, hasFinalizer, removeFinalizer } from '../protocols/finalizer.ts';
import { timestamp } from '../time/timestamp.ts';
import { annotatedTime, RETRYING_SINCE } from './alarm-format.ts';
import { readAlarm, type SeenAlarm, settleAlarm } from './alarms.ts';
import { backOff, isLostRace, MOST_ROUNDS, type Run, untilRaceIsWon, type Verdict } from './run.ts';
import { exclusionOf, isInNamespaces } from './scope.ts';

export interface PassResult {
  verdict: Verdict;
  /** The object's alarm when the pass began, if it was not yet spent. */
  pendingAlarm?: SeenAlarm['pending'];
}

const CONTENDED_RETRY_MS = 1000;
/** The sender's retries come first. */
const FAILED_RETRY_MS = 120_000;

/** Reconciles one object, starting again from a fresh read whenever it loses a race. */
export async function runPass(run: Run, ref: ObjectRef): Promise<PassResult> {
  // Later rounds see the alarm as this pass has left it.
  let atStart: SeenAlarm | undefined;
  try {
    const verdict = await untilRaceIsWon(async () => {
      // The alarm first: one that is spent by now was set for a time that the next read of the object covers.
      const alarm = run.alarms && (await readAlarm(run.alarms, ref));
      atStart ??= alarm;
      return runRound(run, ref, alarm);
    });
    return { verdict, pendingAlarm: verdict.outcome === 'gone' ? undefined : atStart?.pending };
  } catch (error) {
    if (isLostRace(error)) {
      const at = await untilRaceIsWon(() => postpone(run, ref, CONTENDED_RETRY_MS));
      return { verdict: waiting(at, `it was still changing after ${MOST_ROUNDS} rounds`) };
    }
    // Left as it is, a spent alarm would ring every minute for as long as the failure lasts.
    if (atStart?.stored && !atStart.pending) await postpone(run, ref, FAILED_RETRY_MS).catch(() => {});
    throw error;
  }
}

async function runRound(run: Run, ref: ObjectRef, alarm: SeenAlarm | undefined): Promise<Verdict> {
  const { api, alarms, config, definition } = run;
  const isVisible = isInNamespaces(config, ref);
  const read = async (): Promise<KubeObject | undefined> =>
    isVisible ? api.get(definition.for.unchecked, ref) : undefined;

  const object = await read();
  const verdict: Verdict = isVisible
    ? await decide(run, ref, object)
    : { outcome: 'ignored', reason: 'its namespace is not in ZEROLOOP_WATCH_NAMESPACES' };
  if (!alarms || !alarm) return verdict;

  const at = verdict.wakeAt ? new Date(verdict.wakeAt) : undefined;
  const gaveUpWakeUp = await settleAlarm(alarms, alarm, { at, isGone: isVisible && !object });
  if (gaveUpWakeUp && (await read())?.metadata.resourceVersion !== object?.metadata.resourceVersion) {
    throw new StartAgain();
  }
  return verdict;
}

async function decide(run: Run, ref: ObjectRef, object: KubeObject | undefined): Promise<Verdict> {
  const { definition } = run;
  const context = run.context();
  if (!object) {
    await definition.gone?.(ref, context);
    return { outcome: 'gone', reason: 'it does not exist' };
  }
  const exclusion = exclusionOf(run, object);
  if (exclusion) return { outcome: 'ignored', reason: exclusion };

  const outcome = await callFunction(run, object, context).catch(async (error: unknown): Promise<Outcome> => {
    if (error instanceof InvalidObject) return stalled(error.message, 'InvalidSpec');
    if (error instanceof ApiError && !error.isTransient && !isLostRace(error)) {
      await context.events.warning(object, 'Refused', error.message);
    }
    throw error;
  });
  switch (outcome?.type) {
    case undefined:
      return { outcome: 'gone', reason: 'it is being deleted' };
    case 'again':
      throw new StartAgain();
    case 'done':
      return { outcome: 'done', reason: outcome.reason };
    case 'waiting':
      return waiting(outcome.at, outcome.reason);
    case 'stalled':
      await context.events.warning(object, outcome.eventReason, outcome.reason);
      return {
        outcome: 'stalled',
        reason: `${outcome.eventReason}: ${outcome.reason}`,
        ...(outcome.at && { wakeAt: wakeTime(outcome.at) }),
      };
  }
}

/** `undefined` for an object that is being deleted and needs nothing more from us. */
async function callFunction(run: Run, object: KubeObject, context: Context): Promise<Outcome | undefined> {
  const { api, config, definition } = run;
  const { for: kind, finalizer } = definition;
  if (!object.metadata.deletionTimestamp) {
    let checked = checkObject(kind, object);
    if (finalizer)
      checked = await addFinalizer(api, kind, checked, { finalizer: finalizer.name, instance: config.instance });
    return required(await definition.reconcile(checked, context), 'reconcile');
  }
  if (!finalizer || !hasFinalizer(object, finalizer.name)) return undefined;
  const outcome = required(await finalizer.cleanUp(object, context), 'cleanUp');
  if (outcome.type !== 'done') return outcome;
  await removeFinalizer(api, kind, object, finalizer.name);
  // The next round finds the object gone, and removes its alarm.
  return { type: 'again' };
}

/** A bundler does not check types. */
function required(outcome: Outcome | undefined, method: string): Outcome {
  if (!outcome?.type) throw new Error(`${method}() must return done(), wakeAt(), stalled() or again()`);
  return outcome;
}

/** Leaves the object to an alarm that backs off. */
async function postpone({ alarms, config }: Run, ref: ObjectRef, firstDelayMs: number): Promise<Date> {
  const alarm = alarms && (await readAlarm(alarms, ref));
  const now = new Date();
  const retryingSince = (alarm?.stored && annotatedTime(alarm.stored, RETRYING_SINCE)) ?? now;
  const at = backOff(now, retryingSince, firstDelayMs, config);
  if (alarms && alarm) await settleAlarm(alarms, alarm, { at, retryingSince });
  return at;
}

function waiting(at: Date, reason: string | undefined): Verdict {
  return { outcome: 'waiting', reason, wakeAt: wakeTime(at) };
}

function wakeTime(at: Date): string {
  return timestamp(new Date(Math.ceil(at.getTime() / 1000) * 1000));
}
