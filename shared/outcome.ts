/** How a pass ends. Throwing means "try again": the event is answered with 503. */
export type Outcome =
  | { type: 'done'; reason?: string | undefined }
  | { type: 'waiting'; at: Date; reason?: string | undefined }
  | { type: 'stalled'; reason: string; eventReason: string; at?: Date }
  | { type: 'again' };

/** Nothing more to do until something changes. A change to a kind that is not watched waits for the next sweep. */
export function done(reason?: string): Outcome {
  return { type: 'done', reason };
}

/** Run again at that time, or sooner. Ask on every pass: the previous one may have died before setting the alarm. */
export function wakeAt(at: Date, reason?: string): Outcome {
  if (Number.isNaN(at.getTime())) throw new RangeError('wakeAt() was given an invalid date');
  return { type: 'waiting', at, reason };
}

/**
 * Only the user can mend this, so it is not retried. `reason` should name the field and hold no clock reading:
 * it becomes one Warning Event for as long as it stays the same. `at` asks for a pass then, for work that goes on meanwhile.
 */
export function stalled(reason: string, eventReason: string = 'Stalled', at?: Date): Outcome {
  if (at && Number.isNaN(at.getTime())) throw new RangeError('stalled() was given an invalid date');
  return { type: 'stalled', reason, eventReason, ...(at && { at }) };
}

/** Start the pass again from a fresh read. After five rounds the runtime sets an alarm instead. */
export function again(): Outcome {
  return { type: 'again' };
}

/** As `again()`, from deep inside a pass. */
export class StartAgain extends Error {}
