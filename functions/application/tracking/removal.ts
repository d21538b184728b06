import { ApiError, type Context, eachAtOnce, type Kind, type KubeObject, messageOf } from 'zeroloop';
import type { OpenClusters } from '../clusters/index.ts';
import { clusterOf, describeRef } from '../clusters/refs.ts';
import { UnknownCluster } from '../clusters/registry.ts';
import { APP_NAME, APP_NAMESPACE, fence, keyOf, ownerOf } from './ownership.ts';
import type { Entry } from './tracker.ts';

const SHARED_BY = 'app.oam.dev/shared-by';
const MOST_ROUNDS = 3;

export interface Scene {
  app: KubeObject;
  context: Context;
  clusters: OpenClusters;
}

interface Found {
  entry: Entry;
  kind: Kind;
  live: KubeObject;
}

/** Deletes or releases those of the objects that are still ours. Says of each that is not yet gone why. */
export async function removeObjects(scene: Scene, entries: Entry[]): Promise<Map<Entry, string>> {
  const remaining = new Map<Entry, string>();
  const fail = (entry: Entry, error: unknown): void =>
    void remaining.set(entry, `cannot delete ${describeRef(entry)}: ${messageOf(error)}`);

  // Each round reads, and so also confirms what the round before it did.
  let open = entries;
  for (let round = 1; open.length > 0; round++) {
    const due: Found[] = [];
    await eachAtOnce(open, async (entry) => {
      try {
        const found = await find(scene, entry);
        if (!found) return;
        if (round <= MOST_ROUNDS && !found.live.metadata.deletionTimestamp) due.push(found);
        else remaining.set(entry, `waiting for ${describeRef(entry)} to be deleted`);
      } catch (error) {
        fail(entry, error);
      }
    });
    if (due.length > 0) await fence(scene.context.api, scene.app);
    await eachAtOnce(due, (found) =>
      letGo(scene, found).catch((error: unknown) => {
        if (!(error instanceof ApiError) || error.code !== 409) fail(found.entry, error);
      }),
    );
    open = due.map(({ entry }) => entry).filter((entry) => !remaining.has(entry));
  }
  return remaining;
}

/** `undefined` if it is not ours, or if it, its kind or its cluster is gone. */
async function find({ app, clusters }: Scene, entry: Entry): Promise<Found | undefined> {
  try {
    const api = await clusters.api(clusterOf(entry));
    const read = async (kind: Kind | undefined): Promise<Found | undefined> => {
      const live = kind && (await api.get(kind, entry));
      const isOurs = live && (ownerOf(live) === keyOf(app) || sharersOf(live).includes(keyOf(app)));
      return isOurs ? { entry, kind, live } : undefined;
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

async function letGo({ app, clusters }: Scene, { entry, kind, live }: Found): Promise<void> {
  const api = await clusters.api(clusterOf(entry));
  const others = sharersOf(live).filter((sharer) => sharer !== keyOf(app));
  clusters.forget(entry);
  if (others.length === 0 && !entry.skipGC) return api.delete(kind, live, { ifUnchanged: true });

  const [name = null, namespace = name && 'default'] = others[0]?.split('/').reverse() ?? [];
  const labels = { [APP_NAME]: name, [APP_NAMESPACE]: namespace };
  await api.patch(kind, live, { metadata: { labels, annotations: { [SHARED_BY]: others.join(',') || null } } });
}

/** The first is the owner. */
function sharersOf({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[SHARED_BY]?.split(',').filter(Boolean) ?? [];
}
