import type { ObjectRef } from '../../shared/api/kind.ts';
import type { Lifecycle } from './activator.ts';

/** The line that a function logs for each run. */
export interface Run {
  time: string;
  function: string;
  object?: ObjectRef;
  trigger: string;
  eventId: string;
  outcome: string;
  reason?: string;
  wakeAt?: string;
  writes: (ObjectRef & { verb: string })[];
  warnings?: string[];
  durationMs: number;
}

/** What the dispatcher tells its user. */
export type Notice = { function?: string | undefined } & (
  | Lifecycle
  | { type: 'ran'; run: Run }
  /** Output of a function that is no run. */
  | { type: 'printed'; text: string }
  | { type: 'rang'; pingSource: string; eventId: string }
  | { type: 'due'; object: ObjectRef }
  | { type: 'reloaded' }
  | { type: 'retrying'; problem: string; waitMs: number }
  | { type: 'problem'; problem: string }
);

export function runsIn(notices: Notice[]): Run[] {
  return notices.flatMap((notice) => (notice.type === 'ran' ? notice.run : []));
}

export function noticeOf(line: string): Notice {
  try {
    const logged = JSON.parse(line);
    if (logged.outcome) return { type: 'ran', run: { writes: [], ...logged } };
  } catch {
    // A function's author may print anything.
  }
  return { type: 'printed', text: line };
}
