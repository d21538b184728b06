// Keeps groups and their sub-steps in agreement. Pure.
import { entered, hasBegun, isFinished, type StepStatus } from './progress.ts';
import type { Statuses } from './statuses.ts';

/** The gravest first. */
const REASONS = ['FailedAfterRetries', 'Timeout', 'Input', 'Terminate'];

/** A group that has ended ends its sub-steps. Any other has the state that they give it. */
export function settleGroups(statuses: Statuses, now: Date): void {
  for (const group of statuses.steps) {
    if (!group.subSteps) continue;
    const own = statuses.of(group);
    if (isFinished(own)) {
      for (const step of group.subSteps.filter(({ name }) => !statuses.hasEnded(name))) {
        const old = statuses.of(step);
        statuses.set(
          step,
          hasBegun(old) ? entered(old, now, 'failed', own.reason) : entered(old, now, 'skipped', 'Skip'),
        );
      }
    } else if (hasBegun(own)) {
      const [phase, reason] = stateOf(group.subSteps.map((step) => statuses.of(step)));
      if (phase !== own.phase || reason !== (own.reason || undefined))
        statuses.set(group, entered(own, now, phase, reason));
    }
  }
}

function stateOf(subSteps: StepStatus[]): [phase: string, reason?: string | undefined] {
  if (subSteps.some((step) => step.phase === 'suspending' && hasBegun(step))) return ['suspending'];
  if (!subSteps.every(isFinished)) return ['running'];
  const reasons = subSteps.filter(({ phase }) => phase === 'failed').map(({ reason }) => reason);
  if (reasons.length > 0) return ['failed', REASONS.find((reason) => reasons.includes(reason)) ?? reasons[0]];
  return subSteps.length > 0 && subSteps.every(({ phase }) => phase === 'skipped')
    ? ['skipped', 'Skip']
    : ['succeeded'];
}
