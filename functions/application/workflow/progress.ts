// What a step's status becomes after each try. Pure.
//
// A pass remembers nothing, so the status holds it all: `lastExecuteTime` is when the step entered its state or last
// used up a retry, its time-out runs from `firstExecuteTime`, and the message of a failing step ends in the count.
import { timestamp } from 'zeroloop';
import { describe, isOutage, steadyMessage } from '../errors.ts';
import type { PlannedStep, StepResult } from './step.ts';

export interface StepStatus {
  id: string;
  name?: string | undefined;
  type?: string | undefined;
  phase?: string | undefined;
  reason?: string | undefined;
  message?: string | undefined;
  firstExecuteTime?: string | undefined;
  lastExecuteTime?: string | undefined;
  subSteps?: StepStatus[] | undefined;
}

export type Attempt = StepResult | { state: 'failed'; error: unknown };

const MOST_RETRIES = 10;
const LONGEST_RETRY_DELAY_S = 300;
const LONGEST_MESSAGE = 2000;
const COUNT = / \(retries: (\d+) of \d+\)$/;

export function entered(old: StepStatus, now: Date, phase: string, reason?: string, message?: string): StepStatus {
  const time = timestamp(now);
  return { ...old, phase, reason, message, firstExecuteTime: old.firstExecuteTime ?? time, lastExecuteTime: time };
}

export function timedOut(old: StepStatus, now: Date): StepStatus {
  return entered(old, now, 'failed', 'Timeout', old.message ? `timed out: ${causeOf(old)}` : 'timed out');
}

export function afterAttempt(old: StepStatus, attempt: Attempt, now: Date): StepStatus {
  const enter = (phase: string, reason?: string, message?: string): StepStatus =>
    entered(old, now, phase, reason, message);
  const wait = (message: string): StepStatus =>
    old.phase === 'running' && old.reason === 'Wait' ? { ...old, message } : enter('running', 'Wait', message);

  if (attempt.state === 'succeeded') return enter('succeeded', undefined, attempt.message && shorten(attempt.message));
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
  // KubeVela shows a group as failed, with no reason, while one of its sub-steps is retried.
  if (step.phase === 'failed') return Boolean(step.reason) && !isRetrying(step);
  return step.phase === 'succeeded' || step.phase === 'skipped';
}

/** The phase alone cannot tell: resuming a group sets even its pending sub-steps `running`. Groups have no reason. */
export function hasBegun({ type, phase, reason, subSteps }: StepStatus): boolean {
  if (type === 'step-group') return Boolean(subSteps?.length) || (phase !== undefined && phase !== 'pending');
  return Boolean(reason) && reason !== 'Pending';
}

/** It waits for approval, or for its time to pass. A step that someone suspended midway has another reason. */
export function isAtGate({ phase, reason }: StepStatus): boolean {
  return phase === 'suspending' && reason === 'Suspend';
}

/** In milliseconds since 1970; infinite if it has no time-out, or has not been reached. */
export function deadlineOf({ timeoutMs }: PlannedStep, { firstExecuteTime }: StepStatus): number {
  return (timeoutMs && Date.parse(firstExecuteTime ?? '') + timeoutMs) || Number.POSITIVE_INFINITY;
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
