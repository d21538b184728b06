import type { Context, KubeObject } from 'zeroloop';
import { identityOf, type StoredRef } from '../clusters/refs.ts';
import { ResourceTracker } from '../kinds.ts';
import { ApplicationError, type Manifest } from '../model.ts';
import { isLeased, newLease } from './leases.ts';
import { type NameLookup, namesByOrigin } from './origins.ts';
import { isStillWanted, ownerLabelsOf } from './ownership.ts';
import { APP_UID, type Entry, isTerminating, readTracker, removeTracker, type Tracker } from './tracker.ts';
import type { Version } from './version.ts';
import { type Amendment, amend, createTracker } from './writing.ts';

/** Each version that records in the root tracker changes this, which defeats a slow write of an earlier one. */
const RECORDED_FOR = 'zeroloop.dev/recorded-for';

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
  const createdAt = ({ object }: Tracker): number => +new Date(object.metadata.creationTimestamp ?? 0);
  all.sort((a, b) => b.generation - a.generation || createdAt(b) - createdAt(a));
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
  #names: NameLookup | undefined;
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

  get current(): Tracker | undefined {
    return this.#current;
  }

  /** If not, a run must start: nothing says yet which objects this generation keeps. */
  get hasCurrent(): boolean {
    return this.#current !== undefined;
  }

  /** Creates this generation's tracker. The status must no longer say that an earlier run succeeded. */
  async begin(): Promise<void> {
    if (!this.#current) {
      this.#current = await createTracker(this.#app, this.#context, 'versioned', this.#version.tracker);
      this.#inUse.unshift(this.#current);
    }
    const oldestFirst = [...this.#inUse, ...this.history].toReversed().flatMap(({ entries }) => [...entries.values()]);
    this.#names = await namesByOrigin(oldestFirst, this.#context);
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
  readonly trackedName: NameLookup = (origin) => this.#names?.(origin);

  /** The manifests on record for an object, newest first. */
  manifestsOf(ref: StoredRef): Manifest[] {
    const id = identityOf(ref);
    return [...this.#inUse, ...this.history].flatMap(({ entries }) => entries.get(id)?.raw ?? []);
  }

  /** Whether a pass on an earlier version may be about to delete it, for good or to create it again. */
  isCondemned(ref: StoredRef): boolean {
    const id = identityOf(ref);
    return this.history.some(
      (tracker) => tracker.entries.has(id) && (isTerminating(tracker) || isLeased(tracker, this.#context.now)),
    );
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
      await this.#inTurn((current) => this.#amend(current, { notes }));
  }

  async record(entries: Entry[]): Promise<void> {
    await this.#record(entries, {});
  }

  /** Takes them out of the root tracker, and leaves the objects alone. */
  async forget(entries: Entry[]): Promise<void> {
    await this.#inTurn(async () => {
      for (const root of this.#roots) await this.#amend(root, { remove: entries });
    });
  }

  /** Records, and keeps the trackers from being removed until the function that is returned has been called. */
  async recordToCreate(entries: Entry[]): Promise<() => Promise<void>> {
    const [key, until] = newLease(this.#context.deadline);
    const withdraw = (): Promise<void> => this.note({ [key]: null });
    await this.#record(entries, { [key]: until }).catch(async (error: unknown) => {
      await withdraw();
      throw error;
    });
    return withdraw;
  }

  /** An entry that changes trackers joins the new one before it leaves the old, so that it is never in neither. */
  #record(entries: Entry[], notes: Record<string, string>): Promise<void> {
    const lasting = entries.filter(({ isLasting }) => isLasting);
    const passing = entries.filter(({ isLasting }) => !isLasting);
    return this.#inTurn(async (current) => {
      const roots = this.#roots;
      if (lasting.length > 0) {
        const root = roots.shift() ?? (await this.#createRoot());
        await this.#amend(root, { add: lasting, notes: { [RECORDED_FOR]: current.object.metadata.name } });
      }
      await this.#amend(current, { add: passing, remove: lasting, notes });
      for (const root of this.#roots) {
        await this.#amend(root, { remove: roots.includes(root) ? entries : passing });
      }
    });
  }

  get #roots(): Tracker[] {
    return this.#inUse.filter(({ type }) => type === 'root');
  }

  async #createRoot(): Promise<Tracker> {
    const { name, namespace } = this.#app.metadata;
    const own = { name: `${name}-${namespace}`, labels: this.#version.tracker.labels, generation: 0 };
    const root = await createTracker(this.#app, this.#context, 'root', own);
    this.#inUse.push(root);
    return root;
  }

  #amend(tracker: Tracker, amendment: Amendment): Promise<void> {
    return amend(this.#app, this.#context, tracker, amendment);
  }

  #inTurn(write: (current: Tracker) => Promise<void>): Promise<void> {
    const current = this.#current;
    if (!current) throw new Error('nothing can be recorded before begin()');
    const turn = this.#writing.then(() => write(current));
    this.#writing = turn.catch(() => {});
    return turn;
  }
}
