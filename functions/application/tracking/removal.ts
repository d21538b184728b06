import { ApiError, type Context, eachAtOnce, type Kind, type KubeObject, messageOf } from 'zeroloop';
import type { OpenClusters } from '../clusters/index.ts';
import { clusterOf, describeRef, type StoredRef } from '../clusters/refs.ts';
import { UnknownCluster } from '../clusters/registry.ts';
import { holds, isFoundation, isNamesake, otherApplicationsObjects, sharesCluster } from './claims.ts';
import { APP_NAME, APP_NAMESPACE, fence, keyOf, ownerOf } from './ownership.ts';
import type { Entry } from './tracker.ts';

const SHARED_BY = 'app.oam.dev/shared-by';
const MOST_ROUNDS = 3;

export interface Scene {
  app: KubeObject;
  context: Context;
  clusters: OpenClusters;
}

type Fate = 'delete' | 'release' | 'keep';

interface Found {
  entry: Entry;
  kind: Kind;
  live: KubeObject;
}

/**
 * Deletes or releases those of the objects that are still ours, without harm to those that are `staying` or to another
 * Application's. Says of each that is not yet gone why.
 */
export async function removeObjects(scene: Scene, entries: Entry[], staying: Entry[]): Promise<Map<Entry, string>> {
  const remaining = new Map<Entry, string>();
  const fail = (entry: Entry, error: unknown): void =>
    void remaining.set(entry, `cannot delete ${describeRef(entry)}: ${messageOf(error)}`);

  let foreign: Promise<StoredRef[]> | undefined;
  async function fateOf(found: Found): Promise<Fate> {
    const { entry, live } = found;
    if (entry.skipGC) return 'release';
    const namesakes = staying.filter((other) => isNamesake(entry, other));
    if (await sharesCluster(scene, found, namesakes)) return 'keep';
    if (!isFoundation(entry) || live.metadata.deletionTimestamp) return 'delete';
    foreign ??= otherApplicationsObjects(scene);
    const held = [...staying, ...(await foreign)].filter((other) => holds(entry, live.spec, other));
    return (await sharesCluster(scene, found, held)) ? 'release' : 'delete';
  }

  // Each round reads, and so also confirms what the round before it did.
  let open = entries;
  for (let round = 1; open.length > 0; round++) {
    const due: (Found & { fate: Fate })[] = [];
    await eachAtOnce(open, async (entry) => {
      try {
        const found = await find(scene, entry);
        if (!found) return;
        const fate = await fateOf(found);
        if (fate === 'keep') return;
        if (round <= MOST_ROUNDS && !found.live.metadata.deletionTimestamp) due.push({ ...found, fate });
        else remaining.set(entry, `waiting for ${describeRef(entry)} to be deleted`);
      } catch (error) {
        fail(entry, error);
      }
    });
    if (due.length > 0) await fence(scene.context.api, scene.app);
    await eachAtOnce(due, (found) =>
      letGo(scene, found, found.fate).catch((error: unknown) => {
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

async function letGo({ app, clusters }: Scene, { entry, kind, live }: Found, fate: Fate): Promise<void> {
  const api = await clusters.api(clusterOf(entry));
  const others = sharersOf(live).filter((sharer) => sharer !== keyOf(app));
  clusters.forget(entry);
  if (others.length === 0 && fate === 'delete') return api.delete(kind, live, { ifUnchanged: true });

  const [name = null, namespace = name && 'default'] = others[0]?.split('/').reverse() ?? [];
  const labels = { [APP_NAME]: name, [APP_NAMESPACE]: namespace };
  await api.patch(kind, live, { metadata: { labels, annotations: { [SHARED_BY]: others.join(',') || null } } });
}

/** The first is the owner. */
function sharersOf({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[SHARED_BY]?.split(',').filter(Boolean) ?? [];
}
