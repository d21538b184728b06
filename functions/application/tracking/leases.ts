// A create cannot be guarded: a slow pass's may land after its tracker was found to have nothing left to collect.
// So a pass notes in the tracker that it is about to create, and the tracker stays until the note is withdrawn or
// that pass is past its deadline.
import { timestamp } from 'zeroloop';
import type { Tracker } from './tracker.ts';

const PREFIX = 'zeroloop.dev/creating-';
const CLOCK_SKEW_MS = 5000;

/** An annotation's key and value. */
export function newLease(deadline: Date): [string, string] {
  return [PREFIX + Math.random().toString(36).slice(2, 12), timestamp(new Date(deadline.getTime() + CLOCK_SKEW_MS))];
}

export function isLeased(tracker: Tracker, now: Date): boolean {
  return leasesOf(tracker).some(([, until]) => new Date(until) > now);
}

/** The annotations of a merge patch that removes what dead passes left. */
export function withoutExpiredLeases(tracker: Tracker, now: Date): Record<string, null> {
  const expired = leasesOf(tracker).filter(([, until]) => new Date(until) <= now);
  return Object.fromEntries(expired.map(([key]) => [key, null]));
}

function leasesOf({ object }: Tracker): [string, string][] {
  return Object.entries(object.metadata.annotations ?? {}).filter(([key]) => key.startsWith(PREFIX));
}
