import type { V1APIGroup, V1APIResourceList } from '@kubernetes/client-node';
import type { Cluster } from './cluster.ts';
import { ApiError } from './errors.ts';
import { defineKind, groupOf, type Kind, type ObjectRef } from './kind.ts';

export type KindName = Pick<ObjectRef, 'apiVersion' | 'kind'>;

/** What each cluster was last seen to serve, by `apiVersion`. Only a hit is believed. */
const served = new WeakMap<Cluster, Map<string, Kind[]>>();

export async function discover(cluster: Cluster, name: KindName, signal?: AbortSignal): Promise<Kind | undefined> {
  const known = served.get(cluster) ?? new Map<string, Kind[]>();
  served.set(cluster, known);
  const { apiVersion } = name;
  const find = (): Kind | undefined => known.get(apiVersion)?.find(({ kind }) => kind === name.kind);
  if (find() || !/^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/.test(apiVersion)) return find();

  const list = await describe<V1APIResourceList>(
    cluster,
    `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`,
    signal,
  );
  const kinds = (list?.resources ?? [])
    .filter((resource) => !resource.name.includes('/'))
    .map(({ kind, name: plural, namespaced }) => defineKind({ apiVersion, kind, plural, namespaced }));
  if (kinds.length > 0) known.set(apiVersion, kinds);
  else known.delete(apiVersion);
  return find();
}

/** As `discover`, trying the group's other versions when that one is not served. */
export async function discoverInGroup(
  cluster: Cluster,
  name: KindName,
  signal?: AbortSignal,
): Promise<Kind | undefined> {
  const exact = await discover(cluster, name, signal);
  const group = groupOf(name.apiVersion);
  if (exact || !/^[a-z0-9][-a-z0-9.]*$/.test(group)) return exact;
  for (const { groupVersion } of (await describe<V1APIGroup>(cluster, `/apis/${group}`, signal))?.versions ?? []) {
    const kind = await discover(cluster, { apiVersion: groupVersion, kind: name.kind }, signal);
    if (kind) return kind;
  }
  return undefined;
}

export function forgetDiscovery(cluster: Cluster, apiVersion: string): void {
  served.get(cluster)?.delete(apiVersion);
}

async function describe<T>(cluster: Cluster, path: string, signal?: AbortSignal): Promise<T | undefined> {
  try {
    return (await cluster.describe(path, signal)) as T;
  } catch (error) {
    if (error instanceof ApiError && error.code === 404) return undefined;
    throw error;
  }
}
