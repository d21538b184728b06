import { ApiError } from 'zeroloop';

/** The object changed after it was read. A conflict over fields is a 409 too, but reading again does not mend it. */
export function isStaleRead(error: unknown): boolean {
  if (!(error instanceof ApiError) || !error.isConflict) return false;
  return !error.details?.causes?.some(({ reason }) => reason === 'FieldManagerConflict');
}
