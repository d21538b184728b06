import type { Context } from 'zeroloop';
import { openClusters } from '../clusters/index.ts';
import { ApplicationError, type Unsupported } from '../model.ts';
import type { Policies } from '../policies/index.ts';
import { ManagedCluster } from './kinds.ts';
import { unlessKindIsMissing } from './reading.ts';

/** The policies that would deliver to a cluster which only Open Cluster Management knows. A selector would skip it in silence. */
export async function usesOfManagedClusters({ builtIn }: Policies, context: Context): Promise<Unsupported[]> {
  const { api } = context;
  const managed = (await api.discover(ManagedCluster)) && (await unlessKindIsMissing(api.list(ManagedCluster)));
  if (!managed?.length) return [];
  const clusters = openClusters(context);
  const registered = await clusters.list();
  const foreign = managed
    .map(({ metadata: { name, labels = {} } }) => ({ name, labels }))
    .filter(({ name }) => !registered.some((cluster) => cluster.name === name));

  const unsupported: Unsupported[] = [];
  for (const { effects, path } of builtIn) {
    const placing = effects.place?.({ ...clusters, list: async () => [...registered, ...foreign] });
    // A policy that cannot be placed says so when its step runs.
    const placements = await placing?.catch((error: unknown) => {
      if (!(error instanceof ApplicationError)) throw error;
    });
    for (const { name } of foreign.filter(({ name }) => placements?.some(({ cluster }) => cluster === name))) {
      unsupported.push({ path: `${path}.properties`, what: `cluster ${name} (Open Cluster Management)` });
    }
  }
  return unsupported;
}
