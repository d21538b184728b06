// What people ask of a run by editing its status, as the `vela` command does. Pure.
import { entered, hasBegun, isAtGate, isFinished } from './progress.ts';
import type { WorkflowStatus } from './run.ts';
import type { Statuses } from './statuses.ts';

/** The run's message once its termination has been carried out, so that the steps which clean up are not ended too. */
export const TERMINATED = 'terminated on request';

/** Brings the steps into line with the run's flags. Says whether the run as a whole is on hold. */
export function obeyRequests(run: WorkflowStatus, statuses: Statuses, now: Date): boolean {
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
