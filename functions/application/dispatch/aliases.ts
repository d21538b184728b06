// One cluster can have two names. An object that has moved from one to the other is still in the root tracker under the
// first, and repairing both records would put its old manifest back.
import { eachAtOnce, type KubeObject } from 'zeroloop';
import { clusterOf } from '../clusters/refs.ts';
import { isNamesake } from '../tracking/claims.ts';
import { latestRevisionOf } from '../tracking/ownership.ts';
import type { Entry } from '../tracking/tracker.ts';
import type { DispatchScene } from './changes.ts';
import { wasRenderedFrom } from './manifest.ts';

/** It reads only what a repair reads anyway. */
export async function forgetEarlierNames({ app, clusters, trackers }: DispatchScene): Promise<void> {
  const entries = [...trackers.entries().values()].filter(({ raw, isReadOnly }) => raw || isReadOnly);
  const lasting = entries.filter(({ isLasting }) => isLasting);
  if (lasting.length === 0 || new Set(entries.map(clusterOf)).size === 1) return;

  const objects = new Map<Entry, KubeObject | undefined>();
  await eachAtOnce(
    entries.filter((entry) => lasting.some((other) => isNamesake(entry, other))),
    // The repair says what cannot be read.
    async (entry) => void objects.set(entry, await clusters.live(entry).catch(() => undefined)),
  );
  function recencyOf({ isLasting, raw }: Entry, live: KubeObject): number {
    if (!isLasting || raw?.metadata.labels?.['app.oam.dev/appRevision'] === latestRevisionOf(app)?.name) return 2;
    return raw && wasRenderedFrom(live, raw) ? 1 : 0;
  }
  function isOutdated(entry: Entry): boolean {
    const live = objects.get(entry);
    if (!live) return false;
    const twins = [...objects].filter(([, object]) => object?.metadata.uid === live.metadata.uid);
    return twins.some(([twin]) => recencyOf(twin, live) > recencyOf(entry, live));
  }
  await trackers.forget(lasting.filter(isOutdated));
}
