// A Job with `ttlSecondsAfterFinished` is meant to vanish, and creating it again would run it again. So the tracker
// notes that a Job of that name and spec has existed.
import { isRecord, type KubeObject } from 'zeroloop';
import { identityOf } from '../clusters/refs.ts';
import type { JobRun } from '../model.ts';
import { hashOf } from '../rendering/hash.ts';
import type { Entry } from '../tracking/tracker.ts';
import type { Trackers } from '../tracking/trackers.ts';
import type { DispatchScene } from './changes.ts';

export function isExpiringJob({ apiVersion, kind, raw }: Entry): boolean {
  const isJob = apiVersion === 'batch/v1' && kind === 'Job';
  return isJob && isRecord(raw?.spec) && typeof raw.spec.ttlSecondsAfterFinished === 'number';
}

/** `undefined` for one that has yet to be created, and for any other object. */
export function jobRunOf(trackers: Trackers, entry: Entry | undefined): JobRun | undefined {
  const note = entry && isExpiringJob(entry) ? trackers.noteOf(keyOf(entry)) : undefined;
  return note === 'created' || note === 'failed' ? note : undefined;
}

/** For entries that have been applied. */
export async function noteJobRuns({ clusters, trackers }: DispatchScene, entries: Entry[]): Promise<void> {
  const notes: Record<string, JobRun> = {};
  for (const entry of entries.filter(isExpiringJob)) {
    const known = jobRunOf(trackers, entry);
    const live = await clusters.live(entry);
    // An earlier Job of that name is still in the way.
    if (live?.metadata.deletionTimestamp && !known) continue;
    notes[keyOf(entry)] = live ? runOf(live) : (known ?? 'created');
  }
  await trackers.note(notes);
}

function runOf({ status }: KubeObject): JobRun {
  const conditions = isRecord(status) && Array.isArray(status.conditions) ? status.conditions : [];
  return conditions.some((one) => one.type === 'Failed' && one.status === 'True') ? 'failed' : 'created';
}

function keyOf(entry: Entry): string {
  return `zeroloop.dev/job-${hashOf({ id: identityOf(entry), spec: entry.raw?.spec })}`;
}
