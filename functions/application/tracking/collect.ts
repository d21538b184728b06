import { identityOf } from '../clusters/refs.ts';
import { Application, ResourceTracker } from '../kinds.ts';
import { isNeverDeleted, outlivesVersion } from '../policies/treatment.ts';
import { holdsAny } from './claims.ts';
import { find, type Scene, treatmentOf } from './finding.ts';
import { isLeased } from './leases.ts';
import { ORPHAN_FINALIZER } from './names.ts';
import { fence } from './ownership.ts';
import { knownComponents } from './past.ts';
import { type Dependents, removeObjects } from './removal.ts';
import { deleteRevisions } from './revisions.ts';
import { hasPartIn } from './sharing.ts';
import { type Entry, isTerminating, readTracker, removeTracker, type Tracker } from './tracker.ts';
import type { Trackers } from './trackers.ts';

/**
 * Removes what only earlier generations had, and says what it still waits for, if anything. Unless this generation's run
 * has succeeded, `mayBeWanted` must name all that it might yet have applied.
 */
export async function collect(
  scene: Scene & { trackers: Trackers },
  mayBeWanted: (entry: Entry) => boolean = () => false,
): Promise<string | undefined> {
  const { trackers, policies } = scene;
  if (!trackers.hasCurrent || trackers.history.length === 0) return undefined;
  // These are never condemned: each goes only as it was read, when it has nothing left to keep.
  const earlier = policies.collection.keepsLegacy ? trackers.history.filter((one) => !isTerminating(one)) : [];
  const condemned = await condemn(
    scene,
    trackers.history.filter((tracker) => !earlier.includes(tracker)),
  );
  const kept = trackers.entries();
  const legacy = earlier.length > 0 ? await (await import('./legacy.ts')).stillHolding(scene, earlier, kept) : [];
  const spent = earlier.filter((tracker) => !legacy.includes(tracker));
  if (spent.length > 0) await fence(scene.context.api, scene.app);

  const listed = new Map([...entriesOf(legacy), ...kept]);
  const absent = [...entriesOf(condemned)].filter(([id]) => !listed.has(id)).map(([, entry]) => entry);
  const pending = absent.filter(mayBeWanted);
  const dropped = absent.filter((entry) => !pending.includes(entry));
  const lasting = await lastingAmong(scene, dropped);
  const inUse = [...listed.values(), ...pending, ...lasting.values()].filter(({ deleted }) => !deleted);
  const needed = dropped.filter((entry) => !lasting.has(entry) && holdsAny(entry, inUse));
  const carried = needed.map((entry) => ({ ...entry, raw: undefined, deleted: undefined, isLasting: undefined }));
  await trackers.record([...lasting.values(), ...carried]);

  const unwanted = dropped.filter((entry) => !lasting.has(entry) && !needed.includes(entry));
  const order = unwanted.length > 0 ? await orderOf(scene, condemned) : undefined;
  const remaining = await removeObjects(scene, unwanted, [...inUse, ...carried], order);
  const done = condemned.filter(({ entries }) => !pending.some((entry) => entries.has(identityOf(entry))));
  return finish(scene, [...done, ...spent], remaining);
}

/** For a deleted Application: removes its objects, trackers and revisions. Says what it still waits for, if anything. */
export async function collectAll(scene: Scene, own: Tracker[]): Promise<string | undefined> {
  const { app, context } = scene;
  const { api } = context;
  const isOrphaning = app.metadata.finalizers?.includes(ORPHAN_FINALIZER);
  const condemned = await condemn(scene, own);
  const entries = [...entriesOf(condemned).values()];
  if (isOrphaning) for (const entry of entries) entry.skipGC = true;

  const remaining = await removeObjects(scene, entries, [], await orderOf(scene, condemned));
  const waiting = await finish(scene, condemned, remaining);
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

/** A rule that came with the edit that dropped an object, or after it, still counts. Gives what to record for each. */
async function lastingAmong(scene: Scene, dropped: Entry[]): Promise<Map<Entry, Entry>> {
  const lasting = new Map<Entry, Entry>();
  for (const entry of dropped) {
    if (entry.deleted || entry.isReadOnly || (entry.raw && !outlivesVersion(scene.policies.treat(entry.raw)))) continue;
    const found = await find(scene, entry);
    if (!found || found.live.metadata.deletionTimestamp || !hasPartIn(scene.app, found.live)) continue;
    const treatment = treatmentOf(scene, found);
    if (!outlivesVersion(treatment) || treatment.isReadOnly) continue;
    lasting.set(entry, { ...entry, isLasting: true, skipGC: entry.skipGC || isNeverDeleted(treatment) || undefined });
  }
  return lasting;
}

async function orderOf(scene: Scene, trackers: Tracker[]): Promise<Dependents | undefined> {
  if (!scene.policies.collection.isOrdered) return undefined;
  return (await import('./order.ts')).dependentsAmong(await knownComponents(scene, trackers));
}

async function finish(scene: Scene, trackers: Tracker[], remaining: Map<Entry, string>): Promise<string | undefined> {
  const { api, now } = scene.context;
  // Sorted, so that the status does not change with the order of the answers.
  if (remaining.size > 0) return [...remaining.values()].sort()[0];
  // As of before the objects were read: a lease that has run out since may have covered a create that we missed.
  const leased = trackers.filter((tracker) => isLeased(tracker, now));
  // What such a pass creates may be listed in the root tracker.
  const mustStay = (tracker: Tracker): boolean =>
    leased.includes(tracker) || (tracker.type === 'root' && leased.length > 0);
  for (const tracker of trackers) if (!mustStay(tracker)) await removeTracker(api, tracker);
  return leased[0] && `waiting for a pass that may still create objects of ${leased[0].object.metadata.name}`;
}
