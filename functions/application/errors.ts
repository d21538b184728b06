import { ApiError, messageOf, StartAgain } from 'zeroloop';
import { ApplicationError } from './model.ts';

const MOST_CAUSES_SHOWN = 10;

/** The pass has lost a race. That is not the Application's problem: the runtime starts again. */
export function rethrowIfLostRace(error: unknown): void {
  for (const cause of causesOf(error)) {
    if (cause instanceof StartAgain || (cause instanceof ApiError && cause.isConflict)) throw cause;
  }
}

/** A cluster is unreachable or overloaded, so trying again is all that it takes. */
export function isOutage(error: unknown): boolean {
  return causesOf(error).every(
    (cause) => !(cause instanceof ApplicationError || (cause instanceof ApiError && !cause.isTransient)),
  );
}

export function describe(error: unknown): string {
  const messages = [...new Set(causesOf(error).map(messageOf))];
  const more = messages.length - MOST_CAUSES_SHOWN;
  return messages.slice(0, MOST_CAUSES_SHOWN).join('; ') + (more > 0 ? `; and ${more} more` : '');
}

/**
 * `old` if `message` says the same with other numbers or in another order, as servers and sockets do from one try to
 * the next. Writing each variant would wake the function for the next try at once, for ever.
 */
export function steadyMessage(old: string | undefined, message: string): string {
  const gist = (text: string): string => (text.match(/\p{L}+/gu) ?? []).sort().join(' ');
  return old !== undefined && gist(old) === gist(message) ? old : message;
}

function causesOf(error: unknown): unknown[] {
  return error instanceof AggregateError ? error.errors.flatMap(causesOf) : [error];
}
