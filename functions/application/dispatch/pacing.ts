// A write to a workload wakes us, and so does its undoing by another controller. So the tracker counts how often each
// object has been put back, and after a few times each further one must wait longer.
import { timestamp } from 'zeroloop';
import { type Entry, markOf } from '../tracking/tracker.ts';
import type { DispatchScene } from './changes.ts';

const PREFIX = 'zeroloop.dev/repairs-';
const PROMPT_REPAIRS = 3;
const FIRST_PAUSE_MS = 10_000;
const LONGEST_PAUSE_MS = 300_000;
const FORGOTTEN_AFTER_MS = 1_800_000;

export function isPaused({ trackers, context: { now } }: DispatchScene, entry: Entry): boolean {
  const { count, age } = parseNote(trackers.notes[keyOf(entry)], now);
  return count >= PROMPT_REPAIRS && age < Math.min(FIRST_PAUSE_MS * 2 ** (count - PROMPT_REPAIRS), LONGEST_PAUSE_MS);
}

export async function countRepairs({ trackers, context: { now } }: DispatchScene, repaired: Entry[]): Promise<void> {
  if (repaired.length === 0) return;
  const { notes } = trackers;
  const forgotten = Object.keys(notes).filter((key) => key.startsWith(PREFIX) && !parseNote(notes[key], now).count);
  await trackers.note(
    Object.fromEntries([
      ...forgotten.map((key) => [key, null]),
      ...repaired.map(keyOf).map((key) => [key, `${parseNote(notes[key], now).count + 1} ${timestamp(now)}`]),
    ]),
  );
}

/** A note is the count and the time of the last repair. */
function parseNote(note: string | undefined, now: Date): { count: number; age: number } {
  const [count, time = ''] = note?.split(' ') ?? [];
  const age = now.getTime() - Date.parse(time);
  return { count: age < FORGOTTEN_AFTER_MS ? Number(count) || 0 : 0, age };
}

function keyOf(entry: Entry): string {
  return PREFIX + markOf(entry);
}
