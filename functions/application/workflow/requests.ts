// What people ask of a run by editing its status, as the `vela` command does. Pure.
import { entered, hasBegun, isAtGate, isFinished } from './progress.ts';
import type { WorkflowStatus } from './run.ts';
import type { Statuses } from './statuses.ts';
import { flattened, type PlannedStep } from './step.ts';

/** The run's message once its termination has been carried out, so that the steps which clean up are not ended too. */
export const TERMINATED = 'terminated on request';

/** Brings the steps into line with the run's flags. Says whether the run as a whole is on hold. */
export function obeyRequests(run: WorkflowStatus, statuses: Statuses, now: Date): boolean {
  reopenSkipped(run, statuses, now);
  const isEnding = run.terminated && run.message !== TERMINATED;
  for (const step of statuses.steps) {
    const status = statuses.of(step);
    if (isFinished(status)) {
      // The command has ended it, and its outputs are still to be stored.
      if (isEnding && status.reason === 'Terminate') statuses.set(step, status);
    } else if (hasBegun(status)) {
      const isReleased = !run.suspend && !step.subSteps && status.phase === 'suspending' && !isAtGate(status);
      if (isEnding) statuses.set(step, entered(status, now, 'failed', 'Terminate'));
      else if (isReleased) statuses.set(step, { ...status, phase: 'running' });
    }
  }
  // A gate sets `suspend` too, but holds only what comes after it.
  return run.suspend && !isEnding && !statuses.steps.some((step) => isAtGate(statuses.of(step)));
}

/**
 * Restarting from a step forgets only the steps that name it. Were others to stay skipped because of its failure, the
 * run would succeed without them, and their objects would be collected.
 */
function reopenSkipped(run: WorkflowStatus, statuses: Statuses, now: Date): void {
  const hadEnded = run.status === 'failed' || run.status === 'terminated';
  function isStale(step: PlannedStep): boolean {
    if (statuses.of(step).phase !== 'skipped') return false;
    const group = statuses.named(step.group);
    if (group && ['skipped', 'failed'].includes(statuses.of(group).phase ?? '')) return false;
    return hadEnded || step.after.some((name) => !statuses.hasEnded(name));
  }
  for (let step = statuses.steps.find(isStale); step; step = statuses.steps.find(isStale)) {
    for (const each of flattened([step])) statuses.forget(each);
    const group = statuses.named(step.group);
    if (group && statuses.hasEnded(group.name)) statuses.set(group, entered(statuses.of(group), now, 'running'));
  }
}
