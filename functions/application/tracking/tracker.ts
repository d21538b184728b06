// One ResourceTracker, in KubeVela's format.
import type { Api, KubeObject } from 'zeroloop';
import { identityOf, type StoredRef } from '../clusters/refs.ts';
import { ResourceTracker } from '../kinds.ts';
import type { AppliedResource, Manifest } from '../model.ts';
import { hashOf } from '../rendering/hash.ts';
import { packIfLarge, unpack } from './compression.ts';
import { TRACKER_FINALIZER } from './names.ts';

export const APP_UID = 'app.oam.dev/uid';
/** Lists the read-only entries, for which KubeVela's format has no field. */
const READ_ONLY = 'zeroloop.dev/read-only';

export interface Entry extends StoredRef {
  creator?: AppliedResource['creator'];
  component?: string | undefined;
  trait?: string | undefined;
  raw?: Manifest | undefined;
  /** It must not exist. */
  deleted?: boolean | undefined;
  /** It is released, never deleted. */
  skipGC?: boolean | undefined;
  /** It is not even released. */
  isReadOnly?: boolean | undefined;
  /** Its place is the root tracker, which outlives every version. */
  isLasting?: boolean | undefined;
}

export interface Tracker {
  object: KubeObject;
  type: string | undefined;
  generation: number;
  /** By `identityOf`. */
  entries: Map<string, Entry>;
}

export async function readTracker(object: KubeObject): Promise<Tracker> {
  const spec = (object.spec ?? {}) as { type?: string; applicationGeneration?: number; managedResources?: Entry[] };
  const stored = (await unpack<Entry[] | null>(object)) ?? spec.managedResources ?? [];
  const readOnly = object.metadata.annotations?.[READ_ONLY]?.split(',');
  const entries = stored.map((entry) => ({
    ...entry,
    isReadOnly: readOnly?.includes(markOf(entry)) || undefined,
    isLasting: spec.type === 'root' || undefined,
  }));
  return {
    object,
    type: spec.type,
    generation: spec.applicationGeneration ?? 0,
    entries: new Map(entries.map((entry) => [identityOf(entry), entry])),
  };
}

export function isTerminating({ object }: Tracker): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

/** With `skipGC` and no manifest, KubeVela's controller too would neither delete nor repair it. */
export function asReadOnly(entry: Entry): Entry {
  return { ...entry, raw: undefined, skipGC: true, isReadOnly: true };
}

/** The annotations of a merge patch that stores these entries. */
export function readOnlyNote(entries: Entry[]): Record<string, string | null> {
  const marks = entries.filter(({ isReadOnly }) => isReadOnly).map(markOf);
  return { [READ_ONLY]: marks.join(',') || null };
}

/** Stands for an object in a tracker's annotations. */
export function markOf(ref: StoredRef): string {
  return hashOf({ id: identityOf(ref) });
}

/** The `spec` of a merge patch that stores these entries. */
export async function specHolding(all: Entry[]): Promise<object> {
  const entries = all.map(({ isReadOnly: _, isLasting: __, ...stored }) => stored);
  const compression = await packIfLarge(entries);
  return compression ? { compression, managedResources: null } : { compression: null, managedResources: entries };
}

/** Deletes it for good, provided that it is as it was read. */
export async function removeTracker(api: Api, { object }: Tracker): Promise<void> {
  const finalizers = object.metadata.finalizers?.filter((name) => name !== TRACKER_FINALIZER);
  const freed = await api.patch(ResourceTracker, object, { metadata: { finalizers } });
  if (!object.metadata.deletionTimestamp) await api.delete(ResourceTracker, freed, { ifUnchanged: true });
}
