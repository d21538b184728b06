// What else would be lost with an object that is about to be deleted.
import { groupOf, type KubeObject } from 'zeroloop';
import { clusterOf, type StoredRef } from '../clusters/refs.ts';
import { UnknownCluster } from '../clusters/registry.ts';
import { Application, ResourceTracker } from '../kinds.ts';
import type { Scene } from './finding.ts';
import { APP_NAME, APP_NAMESPACE, keyOf, ownerOf } from './ownership.ts';
import { type Entry, isTerminating, readTracker } from './tracker.ts';

/** A Namespace or a CRD: other objects cannot exist without it. */
export function isFoundation({ apiVersion, kind }: StoredRef): boolean {
  return kind === 'CustomResourceDefinition' || (kind === 'Namespace' && apiVersion === 'v1');
}

/** Whether deleting `holder` would take `other` with it, were they in one cluster. */
export function holds(holder: StoredRef, holderSpec: unknown, other: StoredRef): boolean {
  if (!isFoundation(holder)) return false;
  if (holder.kind === 'Namespace') return other.namespace === holder.name;
  const group = holder.name.slice(holder.name.indexOf('.') + 1);
  const defined = (holderSpec as { names?: { kind?: string } } | undefined)?.names?.kind;
  return groupOf(other.apiVersion) === group && other.kind === (defined ?? other.kind);
}

/** Whether deleting it would take one of `others` with it. */
export function holdsAny(entry: Entry, others: Entry[]): boolean {
  return others.some((other) => holds(entry, entry.raw?.spec, other) && clusterOf(other) === clusterOf(entry));
}

/** Whether they would be one object, were they in one cluster. */
export function isNamesake(a: StoredRef, b: StoredRef): boolean {
  const isSameKind = a.kind === b.kind && groupOf(a.apiVersion) === groupOf(b.apiVersion);
  return a.name === b.name && (a.namespace ?? '') === (b.namespace ?? '') && isSameKind;
}

/** Whether one of `others` is in the cluster that `live` is in. A cluster can have two names, so its uid decides. */
export async function sharesCluster(
  { clusters }: Scene,
  { entry, live }: { entry: Entry; live: KubeObject },
  others: StoredRef[],
): Promise<boolean> {
  const names = new Set(others.map(clusterOf));
  if (names.has(clusterOf(entry))) return true;
  for (const cluster of names) {
    const there = { ...entry, apiVersion: live.apiVersion, cluster };
    clusters.forget(there);
    try {
      if ((await clusters.live(there))?.metadata.uid === live.metadata.uid) return true;
    } catch (error) {
      if (!(error instanceof UnknownCluster)) throw error;
    }
  }
  return false;
}

export function applicationRef(namespace: string | undefined, name: string): StoredRef {
  return { apiVersion: Application.apiVersion, kind: Application.kind, namespace, name };
}

/** The other Applications that have a tracker, and their objects. Those that are `leaving` may be gone already. */
export async function otherApplicationsObjects({
  app,
  context,
}: Scene): Promise<Record<'wanted' | 'leaving', StoredRef[]>> {
  const wanted: StoredRef[] = [];
  const leaving: StoredRef[] = [];
  for await (const object of context.api.each(ResourceTracker)) {
    if (ownerOf(object) === keyOf(app)) continue;
    const { [APP_NAME]: name, [APP_NAMESPACE]: namespace } = object.metadata.labels ?? {};
    if (name) wanted.push(applicationRef(namespace, name));
    const tracker = await readTracker(object);
    for (const { raw: _, deleted, ...ref } of tracker.entries.values()) {
      if (!deleted) (isTerminating(tracker) ? leaving : wanted).push(ref);
    }
  }
  return { wanted, leaving };
}
