// A Job with `ttlSecondsAfterFinished` is meant to vanish, and creating it again would run it again. So the tracker
// notes that a Job of that name and spec has existed.
import { isRecord, type KubeObject } from 'zeroloop';
import { identityOf } from '../clusters/refs.ts';
import type { JobRun } from '../model.ts';
import { hashOf } from '../rendering/hash.ts';
import { type Entry, markOf } from '../tracking/tracker.ts';
import type { Trackers } from '../tracking/trackers.ts';
import type { DispatchScene } from './changes.ts';

export function isExpiringJob({ apiVersion, kind, raw }: Entry): boolean {
  const isJob = apiVersion === 'batch/v1' && kind === 'Job';
  return isJob && isRecord(raw?.spec) && typeof raw.spec.ttlSecondsAfterFinished === 'number';
}

/** `undefined` for one that has yet to be created, and for any other object. */
export function jobRunOf(trackers: Trackers, entry: Entry | undefined): JobRun | undefined {
  const key = entry && noteKeyOf(trackers, entry);
  const note = key && trackers.noteOf(key);
  return note === 'created' || note === 'failed' ? note : undefined;
}

/** For entries that have been applied. */
export async function noteJobRuns({ clusters, trackers, policies }: DispatchScene, entries: Entry[]): Promise<void> {
  const notes: Record<string, string> = {};
  for (const entry of entries) {
    const key = noteKeyOf(trackers, entry);
    if (!key || (entry.raw && policies.treat(entry.raw).isReadOnly)) continue;
    const known = jobRunOf(trackers, entry);
    const live = await clusters.live(entry);
    // An earlier Job of that name is still in the way.
    if (live?.metadata.deletionTimestamp && !known) continue;
    notes[key] = live ? runOf(live) : (known ?? 'created');
    if (entry.raw && !trackers.entryOf(entry)?.raw) notes[pointerOf(entry)] = key;
  }
  await trackers.note(notes);
}

function runOf({ status }: KubeObject): JobRun {
  const conditions = isRecord(status) && Array.isArray(status.conditions) ? status.conditions : [];
  return conditions.some((one) => one.type === 'Failed' && one.status === 'True') ? 'failed' : 'created';
}

/** Of its note. A record with no manifest has no spec to hash, so another note points to that one. */
export function noteKeyOf(trackers: Trackers, entry: Entry): string | undefined {
  if (!entry.raw) return entry.kind === 'Job' ? trackers.notes[pointerOf(entry)] : undefined;
  if (!isExpiringJob(entry)) return undefined;
  return `zeroloop.dev/job-${hashOf({ id: identityOf(entry), spec: entry.raw.spec })}`;
}

function pointerOf(entry: Entry): string {
  return `zeroloop.dev/job-note-${markOf(entry)}`;
}
