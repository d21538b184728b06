import type { Context, KubeObject } from 'zeroloop';
import { openClusters } from '../clusters/index.ts';
import { clusterOf } from '../clusters/refs.ts';
import { Application, ResourceTracker } from '../kinds.ts';
import { holds } from './claims.ts';
import { isLeased } from './leases.ts';
import { fence } from './ownership.ts';
import { removeObjects, type Scene } from './removal.ts';
import { deleteRevisions } from './revisions.ts';
import { type Entry, isTerminating, readTracker, removeTracker, type Tracker } from './tracker.ts';
import { listTrackers, type Trackers } from './trackers.ts';

export const ORPHAN_FINALIZER = 'app.oam.dev/orphan-resource';

/**
 * Removes what only earlier generations had. Call it only once this generation's run has succeeded.
 * Says what it still waits for, if anything.
 */
export async function collect(scene: Scene & { trackers: Trackers }): Promise<string | undefined> {
  const { trackers } = scene;
  if (!trackers.hasCurrent || trackers.history.length === 0) return undefined;
  const condemned = await condemn(scene, trackers.history);

  const kept = trackers.entries();
  const dropped = [...entriesOf(condemned)].filter(([id]) => !kept.has(id)).map(([, entry]) => entry);
  const inUse = [...kept.values()].filter(({ deleted }) => !deleted);
  const needed = new Set(dropped.filter((entry) => holdsAny(entry, inUse)));
  await trackers.record([...needed].map((entry) => ({ ...entry, raw: undefined, deleted: undefined })));
  const unwanted = dropped.filter((entry) => !needed.has(entry));
  return finish(scene, condemned, await removeObjects(scene, unwanted, inUse));
}

/** For a deleted Application: removes its objects, trackers and revisions. Says what it still waits for, if anything. */
export async function collectAll(app: KubeObject, context: Context): Promise<string | undefined> {
  const { api } = context;
  const scene = { app, context, clusters: openClusters(context) };
  const isOrphaning = app.metadata.finalizers?.includes(ORPHAN_FINALIZER);
  const condemned = await condemn(scene, (await listTrackers(app, context)).own);
  const entries = [...entriesOf(condemned).values()];
  if (isOrphaning) for (const entry of entries) entry.skipGC = true;
  const released = entries.filter(({ skipGC }) => skipGC);

  const waiting = await finish(scene, condemned, await removeObjects(scene, entries, released));
  if (waiting) return waiting;
  await deleteRevisions(app, context);
  const latest = isOrphaning ? await api.get(Application.unchecked, app.metadata) : undefined;
  if (latest?.metadata.uid === app.metadata.uid) {
    const finalizers = latest.metadata.finalizers?.filter((name) => name !== ORPHAN_FINALIZER);
    await api.patch(Application.unchecked, latest, { metadata: { finalizers } });
  }
  return undefined;
}

/** Deletes the trackers, which their finalizer holds. No pass adds to such a one, so its list is read again, and final. */
async function condemn({ app, context: { api } }: Scene, trackers: Tracker[]): Promise<Tracker[]> {
  if (!trackers.every(isTerminating)) await fence(api, app);
  const condemned: Tracker[] = [];
  for (const tracker of trackers) {
    const { object } = tracker;
    // Without a finalizer it would vanish with its list, so it is deleted last.
    if (isTerminating(tracker) || !object.metadata.finalizers?.length) {
      condemned.push(tracker);
      continue;
    }
    await api.delete(ResourceTracker, object);
    const stored = await api.get(ResourceTracker, object.metadata);
    if (stored?.metadata.uid === object.metadata.uid) condemned.push(await readTracker(stored));
  }
  return condemned;
}

/** Each object once. The newest entry counts, but any can spare it. */
function entriesOf(trackers: Tracker[]): Map<string, Entry> {
  const all = new Map<string, Entry>();
  for (const [id, entry] of trackers.flatMap(({ entries }) => [...entries])) {
    const newer = all.get(id);
    all.set(id, { ...(newer ?? entry), skipGC: newer?.skipGC || entry.skipGC });
  }
  return all;
}

/** Whether deleting it would take one of `others` with it. */
function holdsAny(entry: Entry, others: Entry[]): boolean {
  return others.some((other) => holds(entry, entry.raw?.spec, other) && clusterOf(other) === clusterOf(entry));
}

async function finish(scene: Scene, trackers: Tracker[], remaining: Map<Entry, string>): Promise<string | undefined> {
  const { api, now } = scene.context;
  // Sorted, so that the status does not change with the order of the answers.
  if (remaining.size > 0) return [...remaining.values()].sort()[0];
  // As of before the objects were read: a lease that has run out since may have covered a create that we missed.
  const leased = trackers.filter((tracker) => isLeased(tracker, now));
  for (const tracker of trackers) if (!leased.includes(tracker)) await removeTracker(api, tracker);
  return leased[0] && `waiting for a pass that may still create objects of ${leased[0].object.metadata.name}`;
}
