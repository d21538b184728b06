// One ResourceTracker, in KubeVela's format.
import type { Api, KubeObject } from 'zeroloop';
import { identityOf, type StoredRef } from '../clusters/refs.ts';
import { ResourceTracker } from '../kinds.ts';
import type { AppliedResource, Manifest } from '../model.ts';
import { packIfLarge, unpack } from './compression.ts';

export const TRACKER_FINALIZER = 'resourcetracker.core.oam.dev/finalizer';

export interface Entry extends StoredRef {
  creator?: AppliedResource['creator'];
  component?: string | undefined;
  trait?: string | undefined;
  raw?: Manifest | undefined;
  /** It must not exist. */
  deleted?: boolean | undefined;
  /** It is released, never deleted. */
  skipGC?: boolean | undefined;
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
  const entries = (await unpack<Entry[] | null>(object)) ?? spec.managedResources ?? [];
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

/** The `spec` of a merge patch that stores these entries. */
export async function specHolding(entries: Entry[]): Promise<object> {
  const compression = await packIfLarge(entries);
  return compression ? { compression, managedResources: null } : { compression: null, managedResources: entries };
}

/** Deletes it for good, provided that it is as it was read. */
export async function removeTracker(api: Api, { object }: Tracker): Promise<void> {
  const finalizers = object.metadata.finalizers?.filter((name) => name !== TRACKER_FINALIZER);
  const freed = await api.patch(ResourceTracker, object, { metadata: { finalizers } });
  if (!object.metadata.deletionTimestamp) await api.delete(ResourceTracker, freed, { ifUnchanged: true });
}
