import { timestamp } from 'zeroloop';
import { settleGroups } from './groups.ts';
import { deadlineOf, entered, hasBegun, isAtGate, timedOut } from './progress.ts';
import { obeyRequests, TERMINATED } from './requests.ts';
import type { WorkflowStatus } from './run.ts';
import { Statuses } from './statuses.ts';
import type { PlannedStep, Workflow } from './step.ts';
import { type Runner, takeTurn } from './turn.ts';

export interface Advance {
  run: WorkflowStatus;
  /** Steps are ready, but the pass has no time left for them. */
  isCutShort: boolean;
  /** When the next step times out, or the next timed wait ends. */
  dueAt?: Date | undefined;
  /** The names of the steps whose gates will open by themselves. */
  timed?: string[];
}

/** Gives each step that is ready one turn, in waves, and gives the run as it then stands. */
export async function advance(workflow: Workflow, run: WorkflowStatus, runner: Runner): Promise<Advance> {
  if (run.finished) return { run, isCutShort: false };
  const { now } = runner;
  const statuses = new Statuses(workflow, run.steps, runner.runId);
  const isOnHold = obeyRequests(run, statuses, now);
  /** The steps that have had their turn, and when their gates open. */
  const tried = new Map<PlannedStep, Date | undefined>();
  const isOverdue = (step: PlannedStep | undefined): boolean =>
    step !== undefined && deadlineOf(step, statuses.of(step)) <= +now;

  function isReady(step: PlannedStep): boolean {
    const status = statuses.of(step);
    if (isOnHold || tried.has(step)) return false;
    if (hasBegun(status)) return !step.subSteps && (status.phase !== 'suspending' || isAtGate(status));
    return (
      isReached(step, statuses) && blockersOf(step, statuses).length === 0 && !isOverdue(statuses.named(step.group))
    );
  }

  let wave: PlannedStep[];
  for (;;) {
    await settle(statuses, runner);
    wave = statuses.open().filter(isReady);
    if (wave.length > 0 && (tried.size === 0 || runner.hasTime())) {
      const turns = wave.map(async (step) => ({ step, ...(await takeTurn(step, statuses, run.terminated, runner)) }));
      for (const { step, status, until } of await Promise.all(turns)) {
        tried.set(step, until);
        statuses.set(step, status);
      }
      continue;
    }
    if (!isOnHold) listPending(statuses, now);
    // Only now, so that a step which got there in time, or was approved, is not failed by a pass that came late.
    const overdue = statuses.open().filter((step) => isOverdue(step) && !wave.includes(step));
    if (overdue.length === 0) break;
    for (const step of overdue) statuses.set(step, timedOut(statuses.of(step), now));
  }

  const open = statuses.open();
  const next = { ...run, message: run.terminated ? TERMINATED : undefined, steps: statuses.list() };
  if (open.length === 0) return { run: finish(next, now), isCutShort: false };
  const suspend =
    isOnHold || open.map((step) => statuses.of(step)).some((one) => one.phase === 'suspending' && hasBegun(one));
  const due = Math.min(
    ...open.flatMap((step) => [deadlineOf(step, statuses.of(step)), +(tried.get(step) ?? Infinity)]),
  );
  return {
    run: { ...next, suspend, status: suspend ? 'suspending' : 'executing', endTime: undefined },
    isCutShort: wave.length > 0,
    dueAt: Number.isFinite(due) ? new Date(due) : undefined,
    timed: open.filter((step) => tried.get(step)).map(({ name }) => name),
  };
}

/** Outputs are stored before any later step starts, and so before the status says that their step has ended. */
async function settle(statuses: Statuses, runner: Runner): Promise<void> {
  settleGroups(statuses, runner.now);
  const giving = statuses
    .takeEnded()
    .filter((step) => [step, ...step.components].some(({ outputs }) => outputs?.length));
  if (giving.length === 0) return;
  for (const [step, note] of await runner.publish(giving, statuses)) {
    const status = statuses.of(step);
    statuses.set(step, { ...status, message: status.message ? `${status.message}; ${note}` : note });
  }
  statuses.takeEnded();
}

/** Steps that are not reached go unlisted, as KubeVela's tools expect, and their time does not run. */
function isReached({ group, previous }: PlannedStep, statuses: Statuses): boolean {
  const parent = statuses.named(group);
  return (!parent || hasBegun(statuses.of(parent))) && (previous === undefined || statuses.hasEnded(previous));
}

function blockersOf({ after }: PlannedStep, statuses: Statuses): string[] {
  return after.filter((name) => !statuses.hasEnded(name));
}

function listPending(statuses: Statuses, now: Date): void {
  for (const step of statuses.open()) {
    const [status, blockers] = [statuses.of(step), blockersOf(step, statuses)];
    if (hasBegun(status) || !isReached(step, statuses) || blockers.length === 0) continue;
    const pending = status.phase === 'pending' ? status : entered(status, now, 'pending', 'Pending');
    statuses.set(step, { ...pending, message: `waiting for ${blockers.join(', ')}` });
  }
}

function finish(run: WorkflowStatus, now: Date): WorkflowStatus {
  const failed = (run.steps ?? []).filter(({ phase }) => phase === 'failed');
  const isBroken = failed.some(({ reason }) => reason !== 'Terminate');
  const status = isBroken ? 'failed' : run.terminated || failed.length > 0 ? 'terminated' : 'succeeded';
  const terminated = status !== 'succeeded';
  return { ...run, status, message: undefined, finished: true, suspend: false, terminated, endTime: timestamp(now) };
}
