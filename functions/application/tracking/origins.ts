// An unnamed extra object keeps the name that it was deployed with, so it is found again by what made it.
import { type Context, eachAtOnce, groupOf, isSameJson } from 'zeroloop';
import { openClusters } from '../clusters/index.ts';
import { clusterOf, type StoredRef } from '../clusters/refs.ts';
import { UnknownCluster } from '../clusters/registry.ts';
import type { Manifest } from '../model.ts';
import type { Entry } from './tracker.ts';

const OUTPUT_KEY = 'trait.oam.dev/resource';
const REPLICA_KEY = 'app.oam.dev/replicaKey';

/** What made an extra object: the labels for its trait's type, its key in `outputs` and its replica. */
export interface Origin extends Pick<StoredRef, 'cluster' | 'apiVersion' | 'kind'> {
  component?: string | undefined;
  trait?: string | undefined;
  key?: string | undefined;
  replicaKey?: string | undefined;
}

export type NameLookup = (origin: Origin & { manifest?: Manifest }) => string | undefined;

/** Of two entries the later counts. One without a manifest has its labels only on the object, which is then read. */
export async function namesByOrigin(entries: Entry[], context: Context): Promise<NameLookup> {
  const clusters = openClusters(context);
  const liveLabels = new Map<Entry, Record<string, string> | undefined>();
  const failures = new Map<string, unknown>();
  await eachAtOnce(
    entries.filter((entry) => !entry.raw && hasGeneratedName(entry)),
    async (entry) => {
      try {
        liveLabels.set(entry, (await clusters.live(entry))?.metadata.labels);
      } catch (error) {
        if (!(error instanceof UnknownCluster)) failures.set(makerOf(entry), error);
      }
    },
  );
  const names = new Map(
    entries.map((entry) => {
      const labels = entry.raw?.metadata.labels ?? liveLabels.get(entry);
      return [keyOf({ ...entry, key: labels?.[OUTPUT_KEY], replicaKey: labels?.[REPLICA_KEY] }), entry.name];
    }),
  );
  return (origin) => {
    // Another name would have the object replaced by an empty one.
    if (failures.has(makerOf(origin))) throw failures.get(makerOf(origin));
    return (
      names.get(keyOf(origin)) ??
      (origin.replicaKey ? entries.findLast((one) => isUnlabelledReplica(one, origin))?.name : undefined)
    );
  };
}

/** KubeVela does not label replicas, so only their contents tell them apart. */
function isUnlabelledReplica(entry: Entry, origin: Parameters<NameLookup>[0]): boolean {
  const { raw } = entry;
  const { [OUTPUT_KEY]: key, [REPLICA_KEY]: replicaKey } = raw?.metadata.labels ?? {};
  if (!raw || !origin.manifest || replicaKey || key !== origin.key || makerOf(entry) !== makerOf(origin)) return false;
  return isSameJson({ ...raw, metadata: null }, { ...origin.manifest, metadata: null });
}

function hasGeneratedName({ name, component, trait }: Entry): boolean {
  return Boolean(trait) && name.startsWith(`${component}-${trait?.toLowerCase()}-`);
}

function makerOf(origin: Origin): string {
  return JSON.stringify([clusterOf(origin), groupOf(origin.apiVersion), origin.kind, origin.component, origin.trait]);
}

function keyOf(origin: Origin): string {
  return JSON.stringify([makerOf(origin), origin.key, origin.replicaKey || '']);
}
