// Discovery, as it will be once the CRDs that a preview has written are served.
import type { Cluster } from '../../shared/api/cluster.ts';
import { ApiError } from '../../shared/api/errors.ts';
import { groupOf, type KindNames } from '../../shared/api/kind.ts';
import type { Store } from './store.ts';

export const Crd: KindNames = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

interface CrdSpec {
  group: string;
  scope: string;
  names: { kind: string; plural: string };
  versions: { name: string; served: boolean; subresources?: { status?: object } }[];
}

interface Description {
  resources?: { name: string; kind: string; namespaced: boolean }[];
  versions?: { groupVersion: string }[];
}

export function definesKind(store: Store, { apiVersion, plural }: KindNames): boolean {
  return added(store, `/apis/${apiVersion}`).resources?.some(({ name }) => name === plural) ?? false;
}

export async function describe(server: Cluster, store: Store, path: string, signal?: AbortSignal): Promise<unknown> {
  const { resources = [], versions = [] } = added(store, path);
  if (resources.length + versions.length === 0) return server.describe(path, signal);
  const real = (await server.describe(path, signal).catch((error: unknown) => {
    if (error instanceof ApiError && error.code === 404) return {};
    throw error;
  })) as Description;
  return {
    ...real,
    resources: [...resources, ...(real.resources ?? [])],
    versions: [...(real.versions ?? []), ...versions],
  };
}

export async function hasStatusSubresource(cluster: Cluster, kind: KindNames, signal?: AbortSignal): Promise<boolean> {
  const path = `/${groupOf(kind.apiVersion) ? 'apis' : 'api'}/${kind.apiVersion}`;
  const { resources = [] } = (await cluster.describe(path, signal)) as Description;
  return resources.some(({ name }) => name === `${kind.plural}/status`);
}

function added(store: Store, path: string): Description {
  const served = store.all(Crd).flatMap((crd) => {
    const spec = crd.spec as CrdSpec;
    return spec.versions
      .filter((version) => version.served)
      .map((version) => ({ ...spec, ...version, groupVersion: `${spec.group}/${version.name}` }));
  });
  return {
    versions: served.filter(({ group }) => path === `/apis/${group}`).map(({ groupVersion }) => ({ groupVersion })),
    resources: served
      .filter(({ groupVersion }) => path === `/apis/${groupVersion}`)
      .flatMap(({ names: { kind, plural }, scope, subresources }) =>
        [plural, ...(subresources?.status ? [`${plural}/status`] : [])].map((name) => ({
          name,
          kind,
          namespaced: scope === 'Namespaced',
        })),
      ),
  };
}
