// One step's turn in one pass: whether it starts, whether its gate is open, and its try.
import { rethrowIfLostRace } from '../errors.ts';
import { ApplicationError } from '../model.ts';
import { afterAttempt, deadlineOf, entered, hasBegun, isAtGate, type StepStatus, timedOut } from './progress.ts';
import type { Statuses } from './statuses.ts';
import type { PlannedStep, StepResult } from './step.ts';

export interface Runner {
  /** Tells this run's steps from those of other runs and Applications. */
  runId: string;
  now: Date;
  hasTime(): boolean;
  /** Evaluates its `if`. `undefined` counts as false. */
  holds(step: PlannedStep, statuses: Statuses): Promise<boolean | undefined>;
  /** For a step with a gate, at which it has stood since `status` says. Without `until`, only a person opens it. */
  gate(
    step: PlannedStep,
    status: StepStatus,
    statuses: Statuses,
  ): Promise<{ message: string; until?: Date | undefined }>;
  run(step: PlannedStep, statuses: Statuses): Promise<StepResult>;
  /** Stores the outputs of steps that have just ended, and gives what is to be said of them. */
  publish(steps: PlannedStep[], statuses: Statuses): Promise<Map<PlannedStep, string>>;
}

export interface Turn {
  status: StepStatus;
  /** When its gate opens by itself. */
  until?: Date | undefined;
}

/**
 * A step with a gate counts as approved once it has begun and is no longer at the gate. So nothing that goes wrong
 * before the gate may leave it running or retrying: it ends the step, or the pass.
 */
export async function takeTurn(
  step: PlannedStep,
  statuses: Statuses,
  isTerminated: boolean,
  runner: Runner,
): Promise<Turn> {
  const { now } = runner;
  let status = statuses.of(step);
  const deadline = deadlineOf(step, status);
  try {
    if (!hasBegun(status)) {
      if (!(await isWanted(step, statuses, isTerminated, runner)))
        return { status: entered(status, now, 'skipped', 'Skip') };
      if (deadline <= +now) return { status: timedOut(status, now) };
      if (step.subSteps) return { status: entered(status, now, 'running') };
      if (step.gate) status = entered(status, now, 'suspending', 'Suspend');
    }
    if (step.gate && isAtGate(status)) {
      const { message, until } = await runner.gate(step, status, statuses);
      if (!until || +until > Math.min(+now, deadline)) return { status: { ...status, message }, until };
    }
  } catch (error) {
    if (!(error instanceof ApplicationError)) throw error;
    return { status: entered(status, now, 'failed', 'Input', error.message) };
  }
  const attempt = await runner.run(step, statuses).catch((error: unknown) => ({ state: 'failed' as const, error }));
  if (attempt.state === 'failed') rethrowIfLostRace(attempt.error);
  return { status: afterAttempt(status, attempt, now) };
}

async function isWanted(
  step: PlannedStep,
  statuses: Statuses,
  isTerminated: boolean,
  runner: Runner,
): Promise<boolean> {
  if (step.if === 'always') return true;
  // After a termination, only what looks at how other steps ended may start. Groups that had begun are closed by then.
  if (isTerminated && step.group === undefined && !/\bstatus\b/.test(step.if ?? '')) return false;
  if (step.if) return (await runner.holds(step, statuses)) === true;

  /** The phases of the steps that `next` leads to, however indirectly. */
  function phasesAlong(next: (from: PlannedStep) => (string | undefined)[]): (string | undefined)[] {
    // A set's loop also visits what is added on the way.
    const found = new Set([step]);
    for (const from of found) for (const name of next(from)) found.add(statuses.named(name) ?? step);
    return [...found].slice(1).map((other) => statuses.of(other).phase);
  }
  if (phasesAlong(({ needs }) => needs).some((phase) => phase !== 'succeeded')) return false;
  // The null that a failed step leaves for a value must not be applied.
  if (phasesAlong(({ needs, givers }) => [...needs, ...givers]).includes('failed')) return false;
  return step.dependsOn.length > 0 || !phasesAlong(({ previous }) => [previous]).includes('failed');
}
