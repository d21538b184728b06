// The creating and amending of one tracker.
import { ApiError, type Context, isSameJson, type KubeObject, StartAgain } from 'zeroloop';
import { identityOf } from '../clusters/refs.ts';
import { ResourceTracker } from '../kinds.ts';
import { withoutExpiredLeases } from './leases.ts';
import { TRACKER_FINALIZER } from './names.ts';
import { fence, isStillWanted, keyOf, ownerLabelsOf, ownerOf } from './ownership.ts';
import {
  APP_UID,
  type Entry,
  isTerminating,
  readOnlyNote,
  readTracker,
  removeTracker,
  specHolding,
  type Tracker,
} from './tracker.ts';
import type { Version } from './version.ts';

const MOST_TRIES = 5;

export interface Amendment {
  add?: Entry[];
  remove?: Entry[];
  /** `null` removes one. */
  notes?: Record<string, string | null>;
}

/** Entries merge by identity, so a lost race needs only a new read of the tracker. */
export async function amend(
  app: KubeObject,
  { api, clock }: Context,
  tracker: Tracker,
  { add = [], remove = [], notes = {} }: Amendment,
): Promise<void> {
  const isWithdrawal = Object.values(notes).includes(null);
  for (let tries = 1; ; tries++) {
    if (isTerminating(tracker) && !isWithdrawal) throw new StartAgain();
    const added = add.filter((entry) => !isSameJson(entry, tracker.entries.get(identityOf(entry))));
    const removed = remove.map(identityOf).filter((id) => tracker.entries.has(id));
    const isListChanged = added.length + removed.length > 0;
    const isNoted = Object.entries(notes).every(
      ([key, value]) => (tracker.object.metadata.annotations?.[key] ?? null) === value,
    );
    if (!isListChanged && isNoted) return;
    const merged = new Map(tracker.entries);
    for (const entry of added) merged.set(identityOf(entry), entry);
    for (const id of removed) merged.delete(id);
    const entries = [...merged.values()];
    // Every version writes to this one, and an earlier one must not undo what a later one recorded.
    if (tracker.type === 'root') await fence(api, app);
    try {
      tracker.object = await api.patch(ResourceTracker, tracker.object, {
        metadata: { annotations: { ...withoutExpiredLeases(tracker, clock()), ...readOnlyNote(entries), ...notes } },
        spec: isListChanged ? await specHolding(entries) : undefined,
      });
      tracker.entries = merged;
      return;
    } catch (error) {
      if (!(error instanceof ApiError) || !error.isConflict || tries === MOST_TRIES) throw error;
      const stored = await api.get(ResourceTracker, tracker.object.metadata);
      if (stored?.metadata.uid !== tracker.object.metadata.uid) throw new StartAgain();
      Object.assign(tracker, await readTracker(stored));
    }
  }
}

/** The usual name can be taken: `a-v1-b` in `c` and `a` in `b-v1-c` share it. Trackers are found by label, so any will do. */
export async function createTracker(
  app: KubeObject,
  { api }: Context,
  type: 'versioned' | 'root',
  { name: usualName, generation, annotations, ...own }: Version['tracker'],
): Promise<Tracker> {
  const labels = { ...ownerLabelsOf(app), [APP_UID]: app.metadata.uid, ...own.labels };
  const create = (name: string): Promise<KubeObject> =>
    api.create(ResourceTracker, {
      metadata: { name, labels, ...(annotations && { annotations }), finalizers: [TRACKER_FINALIZER] },
      spec: { type, applicationGeneration: generation },
    });
  const object = await create(usualName).catch(async (error: unknown) => {
    const isTaken = error instanceof ApiError && error.isConflict;
    const holder = isTaken && (await api.get(ResourceTracker, { name: usualName }));
    if (!holder || (ownerOf(holder) === keyOf(app) && !holder.metadata.deletionTimestamp)) throw error;
    return create(`${usualName}-${holder.metadata.resourceVersion}`);
  });
  const tracker = await readTracker(object);
  if (await isStillWanted(api, app)) return tracker;
  // A deletion that has listed the trackers already would never see this one.
  await removeTracker(api, tracker);
  throw new StartAgain();
}
