// What a step's status becomes after each try. Pure.
//
// A pass remembers nothing, so the status holds it all: `lastExecuteTime` is when the step entered its state or last
// used up a retry, and the message of a failing step ends in the count.
import { timestamp } from 'zeroloop';
import { describe, isOutage, steadyMessage } from '../errors.ts';
import type { StepResult } from './step.ts';

export interface StepStatus {
  id: string;
  name?: string | undefined;
  type?: string | undefined;
  phase?: string | undefined;
  reason?: string | undefined;
  message?: string | undefined;
  firstExecuteTime?: string | undefined;
  lastExecuteTime?: string | undefined;
}

export type Attempt = StepResult | { state: 'failed'; error: unknown };

const MOST_RETRIES = 10;
const LONGEST_RETRY_DELAY_S = 300;
const LONGEST_MESSAGE = 2000;
const COUNT = / \(retries: (\d+) of \d+\)$/;

export function afterAttempt(old: StepStatus, attempt: Attempt, now: Date): StepStatus {
  const enter = (phase: string, reason?: string, message?: string): StepStatus => ({
    ...old,
    phase,
    reason,
    message,
    firstExecuteTime: old.firstExecuteTime ?? timestamp(now),
    lastExecuteTime: timestamp(now),
  });
  const wait = (message: string): StepStatus =>
    old.phase === 'running' ? { ...old, message } : enter('running', 'Wait', message);

  if (attempt.state === 'succeeded') return enter('succeeded');
  if (attempt.state === 'waiting') return wait(shorten(attempt.message));
  const cause = shorten(describe(attempt.error));
  // An outage is nobody's mistake, and ends by itself. It uses up no retry, however long it lasts.
  if (isOutage(attempt.error)) return wait(steadyMessage(old.message, cause));

  if (isRetrying(old) && now < retryDueAt(old)) return old;
  const retries = isRetrying(old) ? retriesOf(old) + 1 : 0;
  if (retries >= MOST_RETRIES) return enter('failed', 'FailedAfterRetries', cause);
  return enter('failed', 'Execute', `${cause} (retries: ${retries} of ${MOST_RETRIES})`);
}

export function isRetrying({ phase, reason }: StepStatus): boolean {
  return phase === 'failed' && reason === 'Execute';
}

export function isFinished(step: StepStatus): boolean {
  return ['succeeded', 'skipped', 'failed'].includes(step.phase ?? '') && !isRetrying(step);
}

export function retryDueAt(step: StepStatus): Date {
  return new Date(enteredAt(step).getTime() + Math.min(2 ** retriesOf(step), LONGEST_RETRY_DELAY_S) * 1000);
}

export function enteredAt({ lastExecuteTime }: StepStatus): Date {
  return new Date(Date.parse(lastExecuteTime ?? '') || 0);
}

/** Why it failed, without the count. */
export function causeOf({ message = '' }: StepStatus): string {
  return message.replace(COUNT, '');
}

function retriesOf({ message = '' }: StepStatus): number {
  return Number(COUNT.exec(message)?.[1] ?? 0);
}

function shorten(message: string): string {
  return message.length > LONGEST_MESSAGE ? `${Buffer.from(message.slice(0, LONGEST_MESSAGE))}…` : message;
}
