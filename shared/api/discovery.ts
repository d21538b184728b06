import type { V1APIGroup, V1APIGroupList, V1APIResourceList } from '@kubernetes/client-node';
import type { Cluster } from './cluster.ts';
import { ApiError } from './errors.ts';
import { defineKind, groupOf, type Kind, type ObjectRef } from './kind.ts';

export type KindName = Pick<ObjectRef, 'apiVersion' | 'kind'>;

export interface ResourceName {
  /** The plural or the singular, in any case. */
  resource: string;
  /** Default: the core group, and then each other in the server's order. */
  group?: string | undefined;
}

interface Served {
  kind: Kind;
  singular: string;
}

interface Memory {
  versions: Map<string, Served[]>;
  /** By group and resource, as they were asked for. */
  resources: Map<string, Kind>;
}

/** Users' text goes into a path only in these forms. */
const GROUP = /^[a-z0-9][-a-z0-9.]*$/;
const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/;

/** What each cluster was last seen to serve. Only a hit is believed. */
const memories = new WeakMap<Cluster, Memory>();

export function discover(cluster: Cluster, name: KindName, signal?: AbortSignal): Promise<Kind | undefined> {
  return findIn(cluster, name.apiVersion, ({ kind }) => kind.kind === name.kind, signal);
}

/** As `discover`, trying the group's other versions when that one is not served. */
export async function discoverInGroup(
  cluster: Cluster,
  name: KindName,
  signal?: AbortSignal,
): Promise<Kind | undefined> {
  const exact = await discover(cluster, name, signal);
  const group = groupOf(name.apiVersion);
  if (exact || !GROUP.test(group)) return exact;
  for (const { groupVersion } of (await describe<V1APIGroup>(cluster, `/apis/${group}`, signal))?.versions ?? []) {
    const kind = await discover(cluster, { apiVersion: groupVersion, kind: name.kind }, signal);
    if (kind) return kind;
  }
  return undefined;
}

export async function discoverResource(
  cluster: Cluster,
  { resource, group = '' }: ResourceName,
  signal?: AbortSignal,
): Promise<Kind | undefined> {
  const wanted = resource.toLowerCase();
  const { resources } = memoryOf(cluster);
  const key = JSON.stringify([group, wanted]);
  if (resources.has(key)) return resources.get(key);
  const isWanted = ({ kind, singular }: Served): boolean => kind.plural === wanted || singular === wanted;
  let failure: unknown;
  for await (const apiVersion of versionsOf(cluster, group, signal)) {
    try {
      const kind = await findIn(cluster, apiVersion, isWanted, signal);
      if (!kind) continue;
      resources.set(key, kind);
      return kind;
    } catch (error) {
      // An aggregated API that is down must not hide the groups after it.
      if (!(error instanceof ApiError && error.code === 503) || apiVersion === 'v1') throw error;
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return undefined;
}

export function forgetDiscovery(cluster: Cluster, apiVersion: string): void {
  const { versions, resources } = memoryOf(cluster);
  versions.delete(apiVersion);
  resources.clear();
}

/** Each group's preferred version comes before its others. */
async function* versionsOf(cluster: Cluster, group: string, signal?: AbortSignal): AsyncIterable<string> {
  if (!group) yield 'v1';
  else if (!GROUP.test(group)) return;
  const groups = group
    ? [await describe<V1APIGroup>(cluster, `/apis/${group}`, signal)]
    : ((await describe<V1APIGroupList>(cluster, '/apis', signal))?.groups ?? []);
  for (const one of groups) {
    yield* new Set([one?.preferredVersion, ...(one?.versions ?? [])].flatMap((version) => version?.groupVersion ?? []));
  }
}

async function findIn(
  cluster: Cluster,
  apiVersion: string,
  isWanted: (served: Served) => boolean,
  signal?: AbortSignal,
): Promise<Kind | undefined> {
  const { versions } = memoryOf(cluster);
  const known = versions.get(apiVersion)?.find(isWanted);
  if (known || !API_VERSION.test(apiVersion)) return known?.kind;

  const path = `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
  const served = ((await describe<V1APIResourceList>(cluster, path, signal))?.resources ?? [])
    .filter((resource) => !resource.name.includes('/'))
    .map(({ kind, name: plural, namespaced, singularName }) => ({
      kind: defineKind({ apiVersion, kind, plural, namespaced }),
      singular: singularName || kind.toLowerCase(),
    }));
  if (served.length > 0) versions.set(apiVersion, served);
  else versions.delete(apiVersion);
  return served.find(isWanted)?.kind;
}

function memoryOf(cluster: Cluster): Memory {
  const memory = memories.get(cluster) ?? { versions: new Map(), resources: new Map() };
  memories.set(cluster, memory);
  return memory;
}

async function describe<T>(cluster: Cluster, path: string, signal?: AbortSignal): Promise<T | undefined> {
  try {
    return (await cluster.describe(path, signal)) as T;
  } catch (error) {
    if (error instanceof ApiError && error.code === 404) return undefined;
    throw error;
  }
}
