import { ApiError, type Context, groupOf, isSameJson, type KubeObject, StartAgain } from 'zeroloop';
import { clusterOf, identityOf, type StoredRef } from '../clusters/refs.ts';
import { ResourceTracker } from '../kinds.ts';
import { ApplicationError, type Manifest } from '../model.ts';
import { newLease, withoutExpiredLeases } from './leases.ts';
import { isStillWanted, keyOf, ownerLabelsOf, ownerOf } from './ownership.ts';
import {
  type Entry,
  isTerminating,
  readTracker,
  removeTracker,
  specHolding,
  TRACKER_FINALIZER,
  type Tracker,
} from './tracker.ts';
import type { Version } from './version.ts';

const APP_UID = 'app.oam.dev/uid';
const OUTPUT_KEY = 'trait.oam.dev/resource';
const REPLICA_KEY = 'app.oam.dev/replicaKey';
const MOST_TRIES = 5;

/** What made an extra object: the labels for its trait's type and its key in `outputs`. */
export interface Origin extends Pick<StoredRef, 'cluster' | 'apiVersion' | 'kind'> {
  component?: string | undefined;
  trait?: string | undefined;
  key?: string | undefined;
  replicaKey?: string | undefined;
}

/** Throws if an earlier Application of the same name left objects behind. */
export async function ownTrackers(app: KubeObject, context: Context): Promise<Tracker[]> {
  const { own, foreign } = await listTrackers(app, context);
  for (const tracker of foreign) {
    // Only a pass that outlived its Application leaves an empty one.
    if (tracker.entries.size === 0 && (await isStillWanted(context.api, app))) {
      await removeTracker(context.api, tracker);
      continue;
    }
    const { name } = tracker.object.metadata;
    throw new ApplicationError(
      `ResourceTracker ${name} belongs to an earlier Application of this name; to adopt its objects, remove its label ${APP_UID}`,
    );
  }
  return own;
}

export async function listTrackers(app: KubeObject, { api }: Context): Promise<Record<'own' | 'foreign', Tracker[]>> {
  const all = await Promise.all((await api.list(ResourceTracker, { labels: ownerLabelsOf(app) })).map(readTracker));
  const isOwn = ({ object }: Tracker): boolean =>
    (object.metadata.labels?.[APP_UID] || app.metadata.uid) === app.metadata.uid;
  all.sort((a, b) => b.generation - a.generation);
  return { own: all.filter(isOwn), foreign: all.filter((tracker) => !isOwn(tracker)) };
}

/** An Application's trackers, as one pass sees them. */
export class Trackers {
  readonly #app: KubeObject;
  readonly #context: Context;
  readonly #version: Version;
  /** This generation's, then the root tracker. */
  readonly #inUse: Tracker[];
  /** What is to be collected, newest first. A tracker that someone deleted is among them, whatever it was. */
  readonly history: Tracker[];
  #current: Tracker | undefined;
  #names: Map<string, string> | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(app: KubeObject, context: Context, all: Tracker[], version: Version) {
    this.#app = app;
    this.#context = context;
    this.#version = version;
    const { isCurrent } = version;
    this.#inUse = all.filter((tracker) => !isTerminating(tracker) && (isCurrent(tracker) || tracker.type === 'root'));
    this.history = all.filter((tracker) => !this.#inUse.includes(tracker) && tracker.type !== 'component-revision');
    this.#current = this.#inUse.find(isCurrent);
  }

  /** If not, a run must start: nothing says yet which objects this generation keeps. */
  get hasCurrent(): boolean {
    return this.#current !== undefined;
  }

  /** Creates this generation's tracker. The status must no longer say that an earlier run succeeded. */
  async begin(): Promise<void> {
    if (this.#current) return;
    const { api } = this.#context;
    const tracker = await readTracker(await this.#create());
    if (!(await isStillWanted(api, this.#app))) {
      // A deletion that has listed the trackers already would never see this one.
      await removeTracker(api, tracker);
      throw new StartAgain();
    }
    this.#current = tracker;
    this.#inUse.unshift(tracker);
  }

  /** The entries in force, by `identityOf`. */
  entries(): Map<string, Entry> {
    return new Map(this.#inUse.toReversed().flatMap(({ entries }) => [...entries]));
  }

  entryOf(ref: StoredRef): Entry | undefined {
    const id = identityOf(ref);
    return this.#inUse.find(({ entries }) => entries.has(id))?.entries.get(id);
  }

  readonly isTracked = (ref: StoredRef): boolean => {
    const entry = this.entryOf(ref);
    return entry !== undefined && !entry.deleted;
  };

  /** The name that such an object had when this pass began. */
  readonly trackedName = (origin: Origin): string | undefined => {
    this.#names ??= new Map(
      [...this.#inUse, ...this.history]
        .toReversed()
        .flatMap(({ entries }) => [...entries.values()])
        .map((entry) => [originKey(originOf(entry)), entry.name]),
    );
    return this.#names.get(originKey(origin));
  };

  /** The manifests on record for an object, newest first. */
  manifestsOf(ref: StoredRef): Manifest[] {
    const id = identityOf(ref);
    return [...this.#inUse, ...this.history].flatMap(({ entries }) => entries.get(id)?.raw ?? []);
  }

  /** Whether a pass on an earlier generation may be about to delete it. */
  isCondemned(ref: StoredRef): boolean {
    const id = identityOf(ref);
    return this.history.some((tracker) => isTerminating(tracker) && tracker.entries.has(id));
  }

  /** The annotations of this generation's tracker, which hold what KubeVela's format has no field for. */
  get notes(): Record<string, string> {
    return this.#current?.object.metadata.annotations ?? {};
  }

  /** This generation's, or else the newest of those not yet collected. */
  noteOf(key: string): string | undefined {
    return this.notes[key] ?? this.history.map(({ object }) => object.metadata.annotations?.[key]).find(Boolean);
  }

  /** `null` removes a note. */
  async note(notes: Record<string, string | null>): Promise<void> {
    if (Object.entries(notes).some(([key, value]) => (this.notes[key] ?? null) !== value))
      await this.#change([], notes);
  }

  async record(entries: Entry[]): Promise<void> {
    await this.#change(entries, {});
  }

  /** Records, and keeps the tracker from being removed until the function that is returned has been called. */
  async recordToCreate(entries: Entry[]): Promise<() => Promise<void>> {
    const [key, until] = newLease(this.#context.deadline);
    await this.#change(entries, { [key]: until });
    return () => this.#change([], { [key]: null });
  }

  #change(entries: Entry[], annotations: Record<string, string | null>): Promise<void> {
    const write = this.#writing.then(() => this.#write(entries, annotations));
    this.#writing = write.catch(() => {});
    return write;
  }

  /** Entries merge by identity, so a lost race needs only a new read of the tracker. */
  async #write(entries: Entry[], annotations: Record<string, string | null>): Promise<void> {
    const { api, clock } = this.#context;
    const tracker = this.#current;
    if (!tracker) throw new Error('nothing can be recorded before begin()');
    const isWithdrawal = Object.values(annotations).includes(null);
    for (let tries = 1; ; tries++) {
      if (isTerminating(tracker) && !isWithdrawal) throw new StartAgain();
      const changed = entries.filter((entry) => !isSameJson(entry, tracker.entries.get(identityOf(entry))));
      if (changed.length === 0 && Object.keys(annotations).length === 0) return;
      const merged = new Map(tracker.entries);
      for (const entry of changed) merged.set(identityOf(entry), entry);
      try {
        tracker.object = await api.patch(ResourceTracker, tracker.object, {
          metadata: { annotations: { ...withoutExpiredLeases(tracker, clock()), ...annotations } },
          spec: changed.length > 0 ? await specHolding([...merged.values()]) : undefined,
        });
        tracker.entries = merged;
        return;
      } catch (error) {
        if (!(error instanceof ApiError) || error.code !== 409 || tries === MOST_TRIES) throw error;
        const stored = await api.get(ResourceTracker, tracker.object.metadata);
        if (stored?.metadata.uid !== tracker.object.metadata.uid) throw new StartAgain();
        Object.assign(tracker, await readTracker(stored));
      }
    }
  }

  /** The usual name can be taken: `a-v1-b` in `c` and `a` in `b-v1-c` share it. Trackers are found by label, so any will do. */
  async #create(): Promise<KubeObject> {
    const { api } = this.#context;
    const { name: usualName, generation, annotations, ...own } = this.#version.tracker;
    const labels = { ...ownerLabelsOf(this.#app), [APP_UID]: this.#app.metadata.uid, ...own.labels };
    const create = (name: string): Promise<KubeObject> =>
      api.create(ResourceTracker, {
        metadata: { name, labels, ...(annotations && { annotations }), finalizers: [TRACKER_FINALIZER] },
        spec: { type: 'versioned', applicationGeneration: generation },
      });
    try {
      return await create(usualName);
    } catch (error) {
      const isTaken = error instanceof ApiError && error.code === 409;
      const holder = isTaken && (await api.get(ResourceTracker, { name: usualName }));
      if (!holder || (ownerOf(holder) === keyOf(this.#app) && !holder.metadata.deletionTimestamp)) throw error;
      return create(`${usualName}-${holder.metadata.resourceVersion}`);
    }
  }
}

function originOf(entry: Entry): Origin {
  const labels = entry.raw?.metadata.labels;
  return { ...entry, key: labels?.[OUTPUT_KEY], replicaKey: labels?.[REPLICA_KEY] };
}

function originKey(origin: Origin): string {
  const { apiVersion, kind, component, trait, key, replicaKey } = origin;
  return JSON.stringify([clusterOf(origin), groupOf(apiVersion), kind, component, trait, key, replicaKey || '']);
}
