import { ApiError } from 'zeroloop';

const MOST_AT_ONCE = 8;

/** `call` should catch its own failures. */
export async function eachAtOnce<T>(items: T[], call: (item: T) => Promise<void>): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await call(item);
  };
  await Promise.all(Array.from({ length: Math.min(MOST_AT_ONCE, items.length) }, worker));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The object changed after it was read. A conflict over fields is a 409 too, but reading again does not mend it. */
export function isStaleRead(error: unknown): boolean {
  if (!(error instanceof ApiError) || error.code !== 409) return false;
  return !error.details?.causes?.some(({ reason }) => reason === 'FieldManagerConflict');
}
