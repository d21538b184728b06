// What a run that has not succeeded means for the Application. Pure.
import { type Condition, type Context, done, type KubeObject, type Outcome, stalled, wakeAt } from 'zeroloop';
import { notMet, sinceOf, stoppedAt } from './status.ts';
import type { Advanced } from './workflow/index.ts';
import { causeOf, enteredAt, isAtGate, isRetrying, retryDueAt, type StepStatus } from './workflow/progress.ts';
import { flattened } from './workflow/step.ts';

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
const FIRST_REPAIR_MS = 3000;

export function unfinishedVerdict(
  { run, isCutShort, dueAt, timed = [] }: Advanced,
  { now, retryAt }: Context,
): Verdict {
  // A group speaks only of what is its own, such as its time-out.
  const steps = flattened(run.steps).filter(({ subSteps, message }) => !subSteps || message);
  const failures = steps
    .filter(({ phase, reason }) => phase === 'failed' && reason !== 'Terminate')
    .map((step) => `step "${step.name}": ${causeOf(step) || step.reason}`)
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

  const isOnHold = run.suspend && !steps.some(isAtGate);
  const waiting = steps.filter(({ phase }) => phase === 'running');
  const polls = [
    ...steps.filter(isRetrying).map(retryDueAt),
    ...waiting.map((step) => retryAt(enteredAt(step), FIRST_POLL_MS)),
  ];
  const times = [...(isOnHold ? [] : polls), ...(dueAt ? [dueAt] : []), ...(isCutShort ? [now] : [])].map(Number);
  const reasonFor = (app: KubeObject): string | undefined =>
    run.suspend
      ? whySuspended(steps.filter(isAtGate), timed, app)
      : failures || waiting.map(({ name, message }) => `step "${name}": ${message}`)[0];
  return {
    phase: run.suspend ? 'workflowSuspending' : 'runningWorkflow',
    conditions,
    warning: failures ? 'FailedApply' : undefined,
    outcome: (app) => (times.length > 0 ? wakeAt(new Date(Math.min(...times)), reasonFor(app)) : done(reasonFor(app))),
  };
}

/** Names only: a step's message may hold an input. */
function whySuspended(gates: StepStatus[], timed: string[], { metadata }: KubeObject): string {
  const command = `vela workflow resume ${metadata.name} -n ${metadata.namespace}`;
  const manual = gates.find(({ name = '' }) => !timed.includes(name));
  if (manual) return `step "${manual.name}" waits for approval; give it with: ${command}`;
  if (timed.length > 0) return `step "${timed[0]}" waits for its duration to pass`;
  return `the workflow was suspended; resume it with: ${command}`;
}

/** For a suspended run, whose drift could not all be repaired. */
export function withDrift(verdict: Verdict, drift: string, { now, retryAt }: Context): Verdict {
  return {
    ...verdict,
    conditions: [...verdict.conditions, notMet('StateKeep', drift)],
    outcome: (saved) => noLaterThan(retryAt(sinceOf(saved, 'StateKeep', now), FIRST_REPAIR_MS), verdict.outcome(saved)),
  };
}

export function noLaterThan(at: Date, outcome: Outcome): Outcome {
  if (outcome.type === 'done') return wakeAt(at, outcome.reason);
  return outcome.type === 'again' || (outcome.at && outcome.at <= at) ? outcome : { ...outcome, at };
}
