import { setTimeout as sleep } from 'node:timers/promises';
import { eachAtOnce, groupOf, isSameJson } from 'zeroloop';
import { clusterOf, identityOf } from '../clusters/refs.ts';
import { isFoundation } from '../tracking/claims.ts';
import type { Entry } from '../tracking/tracker.ts';
import { type Change, commit, type DispatchScene, explain, send, untilSteady, type Wanted } from './changes.ts';
import { recordOf } from './entries.ts';
import { noteJobRuns } from './expiring-jobs.ts';
import { countRepairs, isPaused } from './pacing.ts';
import { planDispatch } from './plans.ts';
import { checkOwner } from './standing.ts';

const CRD = 'CustomResourceDefinition';
const DISCOVERY_WAITS_MS = [50, 100, 200, 400, 800, 1600];

/** Objects that stand or fall together: if one is refused beforehand, none is written. */
export interface Group {
  entries: Wanted[];
  error?: Error | undefined;
}

/** Checks, records and writes. Sets the `error` of each group that fails, and gives the entries that are in place. */
export async function applyGroups(scene: DispatchScene, groups: Group[]): Promise<Wanted[]> {
  const all = (): Wanted[] => groups.flatMap(({ entries, error }) => (error ? [] : entries));
  const failures = new Map<Entry, Error>();
  const applied: Wanted[] = [];

  const blame = (): void => {
    for (const group of groups) group.error ??= group.entries.map((entry) => failures.get(entry)).find(Boolean);
  };
  async function attempt(entries: Wanted[], step: (entry: Wanted) => Promise<unknown>): Promise<void> {
    await eachAtOnce(entries, async (entry) => {
      await step(entry).catch((error: unknown) => failures.set(entry, explain(entry, error)));
    });
    blame();
  }

  async function applyWave(isMember: (entry: Wanted) => boolean): Promise<Change[]> {
    const planned = new Map<Wanted, Change | undefined>();
    const members = all().filter(isMember);
    await attempt(lastOfEach(members), (entry) =>
      untilSteady(scene, entry, async () => {
        await settleNamespace(scene, entry);
        const change = await planDispatch(scene, entry);
        if (change && !change.replaces) await send(scene, change, { dryRun: true });
        planned.set(entry, change);
      }),
    );
    const entries = all().filter((entry) => planned.has(entry));
    // A waiting step and a policy dispatch on every pass, so writing the same manifest again is a repair too.
    const repeats = new Set(entries.filter((entry) => isRepeat(scene, planned.get(entry))));
    const changes = entries
      .filter((entry) => !(repeats.has(entry) && isPaused(scene, entry)))
      .flatMap((entry) => planned.get(entry) ?? []);
    const records = entries.map((entry) => recordOf(scene, entry, members));
    for (const [entry, error] of await commit(scene, records, changes, planDispatch)) failures.set(entry, error);
    blame();
    const repaired = changes.map(({ entry }) => entry).filter((entry) => repeats.has(entry) && !failures.has(entry));
    await countRepairs(scene, repaired);
    applied.push(...entries.filter((entry) => !failures.has(entry)));
    return changes;
  }

  // The others cannot be dry-run before these exist, but they can be checked for a stranger.
  if (all().some(isFoundation)) {
    await attempt(all(), (entry) => checkOwner(scene, entry, 'update'));
    const changes = await applyWave(isFoundation);
    await attempt(all(), (entry) => awaitKind(scene, entry, changes));
  }
  await applyWave((entry) => !isFoundation(entry));
  await noteJobRuns(scene, applied);
  return applied;
}

/** With no manifest on record, only a create is known to repeat. */
function isRepeat({ trackers }: DispatchScene, change: Change | undefined): boolean {
  const known = change && trackers.entryOf(change.entry);
  if (!known) return false;
  return known.raw ? isSameJson(known.raw, change.entry.raw) : !change.live && !change.replaces;
}

/** Of two manifests for one object the later counts, as if they had been applied in turn. */
function lastOfEach(entries: Wanted[]): Wanted[] {
  return [...new Map(entries.map((entry) => [identityOf(entry), entry])).values()];
}

/** A kind whose CRD came with it had no known scope when it was rendered. */
async function settleNamespace({ app, clusters }: DispatchScene, entry: Wanted): Promise<void> {
  const kind = await clusters.kindOf(entry);
  if (!kind) return;
  entry.namespace = kind.namespaced ? entry.namespace || app.metadata.namespace : undefined;
  const { namespace: _, ...metadata } = entry.raw.metadata;
  entry.raw = { ...entry.raw, metadata: { ...metadata, ...(entry.namespace && { namespace: entry.namespace }) } };
}

/** A new CRD is served a moment after it is stored. */
async function awaitKind({ clusters }: DispatchScene, entry: Wanted, written: Change[]): Promise<void> {
  const defines = ({ entry: crd }: Change): boolean =>
    crd.kind === CRD && clusterOf(crd) === clusterOf(entry) && crd.name.endsWith(`.${groupOf(entry.apiVersion)}`);
  if (!written.some(defines) || (await clusters.kindOf(entry))) return;
  for (const wait of DISCOVERY_WAITS_MS) {
    await sleep(wait);
    if (await clusters.kindOf(entry, { fresh: true })) return;
  }
}
