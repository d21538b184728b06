// What a run that has not succeeded means for the Application. Pure.
import { type Condition, type Context, done, type KubeObject, type Outcome, stalled, wakeAt } from 'zeroloop';
import { stoppedAt } from './status.ts';
import type { Advanced } from './workflow/index.ts';
import { causeOf, enteredAt, isRetrying, retryDueAt } from './workflow/progress.ts';

export interface Verdict {
  phase: string;
  conditions: Condition[];
  /** The reason of a Warning Event that repeats the message of `Ready`. */
  warning?: string | undefined;
  /** Is given the Application once the rest is saved. */
  outcome(saved: KubeObject): Outcome;
}

/** A condition's message and reason. */
export const NOT_YET = ['the workflow has not finished', 'Unavailable'] as const;
const FIRST_POLL_MS = 1000;

export function unfinishedVerdict({ run, isCutShort }: Advanced, { now, retryAt }: Context): Verdict {
  const steps = run.steps ?? [];
  const failures = steps
    .filter(({ phase }) => phase === 'failed')
    .map((step) => `step "${step.name}": ${causeOf(step)}`)
    .join('; ');
  const conditions = failures ? stoppedAt('Workflow', failures) : stoppedAt('Workflow', ...NOT_YET);

  if (run.status === 'failed') {
    return { phase: 'workflowFailed', conditions, outcome: () => stalled(failures || 'failed', 'FailedWorkflow') };
  }
  if (run.finished) {
    const message = 'the workflow was terminated';
    const terminated = stoppedAt('Workflow', message, 'Unavailable');
    return { phase: 'workflowTerminated', conditions: terminated, outcome: () => done(message) };
  }
  if (run.suspend) return { phase: 'workflowSuspending', conditions, outcome: () => done('the workflow is suspended') };

  const waiting = steps.filter(({ phase }) => phase === 'running');
  const times = [
    ...steps.filter(isRetrying).map(retryDueAt),
    ...waiting.map((step) => retryAt(enteredAt(step), FIRST_POLL_MS)),
  ].map(Number);
  const at = isCutShort || times.length === 0 ? now : new Date(Math.min(...times));
  const reason = failures || waiting.map(({ name, message }) => `step "${name}": ${message}`)[0];
  return {
    phase: 'runningWorkflow',
    conditions,
    warning: failures ? 'FailedApply' : undefined,
    outcome: () => wakeAt(at, reason),
  };
}
