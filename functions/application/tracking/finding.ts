import { ApiError, type Context, type Kind, type KubeObject } from 'zeroloop';
import type { OpenClusters } from '../clusters/index.ts';
import { clusterOf } from '../clusters/refs.ts';
import { UnknownCluster } from '../clusters/registry.ts';
import type { Governance, Treatment } from '../policies/treatment.ts';
import type { Entry } from './tracker.ts';

export interface Scene {
  app: KubeObject;
  context: Context;
  clusters: OpenClusters;
  policies: Governance;
}

export interface Found {
  entry: Entry;
  kind: Kind;
  live: KubeObject;
}

/** Reads it afresh, in whichever version is served. `undefined` if it, its kind or its cluster is gone. */
export async function find({ clusters }: Scene, entry: Entry): Promise<Found | undefined> {
  try {
    const api = await clusters.api(clusterOf(entry));
    const read = async (kind: Kind | undefined): Promise<Found | undefined> => {
      const live = kind && (await api.get(kind, entry));
      return live && { entry, kind, live };
    };
    const inAnyVersion = (): Promise<Kind | undefined> => api.discover(entry, { anyVersion: true });
    return await read((await clusters.kindOf(entry)) ?? (await inAnyVersion())).catch(async (error: unknown) => {
      if (error instanceof ApiError && error.isKindMissing) return read(await inAnyVersion());
      throw error;
    });
  } catch (error) {
    if (error instanceof UnknownCluster) return undefined;
    throw error;
  }
}

/** By the policies of today, which may be newer than the entry. A shared object's labels may name another's component. */
export function treatmentOf({ policies }: Scene, { entry, live }: Found): Treatment {
  const labels = { ...live.metadata.labels, ...(entry.component && { 'app.oam.dev/component': entry.component }) };
  return policies.treat(entry.raw ?? { kind: entry.kind, metadata: { name: entry.name, labels } });
}
