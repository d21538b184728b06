// What becomes of one object that an Application lets go of.
import { clusterOf, describeRef } from '../clusters/refs.ts';
import { isNeverDeleted } from '../policies/treatment.ts';
import { applicationRef, holds, isFoundation, isNamesake, otherApplicationsObjects, sharesCluster } from './claims.ts';
import { type Found, find, type Scene, treatmentOf } from './finding.ts';
import { APP_NAME, APP_NAMESPACE, keyOf, ownerOf } from './ownership.ts';
import { hasPartIn, KEEP, otherSharers, owns, SHARED_BY } from './sharing.ts';
import type { Entry } from './tracker.ts';

/** What to write to an object. With no patch, it is deleted. `heir` is the labels of the owner that the patch gives it. */
export type Step = Found & { patch?: object; heir?: Record<string, string> | undefined };

export interface Parting extends Scene {
  staying: Entry[];
  /** Those that are to be released. One cluster may have two names, and only one of an object's entries may say so. */
  spared: Entry[];
  /** Those that are still there after we have let go of them. */
  survivors: Found[];
  foreign?: ReturnType<typeof otherApplicationsObjects>;
}

/** `undefined` if there is nothing, or nothing more, to do to it. */
export async function letGo(parting: Parting, found: Found): Promise<Step | undefined> {
  const { app, staying, spared, survivors } = parting;
  const { entry, live } = found;
  const treatment = treatmentOf(parting, found);
  if (entry.isReadOnly || treatment.isReadOnly || !hasPartIn(app, live)) {
    if (!live.metadata.deletionTimestamp) survivors.push(found);
    return undefined;
  }
  const namesakes = [...staying, ...(entry.skipGC ? [] : spared)].filter((other) => isNamesake(entry, other));
  if (await sharesCluster(parting, found, namesakes)) return undefined;
  if (live.metadata.deletionTimestamp) return found;

  const isKept = entry.skipGC || isNeverDeleted(treatment);
  const reason = (await keptIn(parting, found)) ?? (isKept ? `${keyOf(app)} keeps it` : undefined);
  const others = otherSharers(app, live);
  const isLast = others.length === 0 && owns(app, live);
  if (isLast && !reason && !live.metadata.annotations?.[KEEP] && !(await isNeeded(parting, found))) return found;

  const [name = null, namespace = name && 'default'] = others[0]?.split('/').reverse() ?? [];
  const labels = owns(app, live) ? { [APP_NAME]: name, [APP_NAMESPACE]: namespace } : undefined;
  const annotations = { [SHARED_BY]: others.join(',') || null, [KEEP]: isLast ? undefined : reason };
  const heir = labels && name && namespace ? { [APP_NAME]: name, [APP_NAMESPACE]: namespace } : undefined;
  return { ...found, patch: { metadata: { labels, annotations } }, heir };
}

/** Whether it is a foundation of something that stays. */
async function isNeeded(parting: Parting, found: Found): Promise<boolean> {
  const isHeld = (other: Entry): boolean => holds(found.entry, found.live.spec, other);
  if (!isFoundation(found.entry)) return false;
  parting.foreign ??= otherApplicationsObjects(parting);
  const { wanted, leaving } = await parting.foreign;
  const { name, namespace, deletionTimestamp } = parting.app.metadata;
  const itself = deletionTimestamp ? [] : [applicationRef(namespace, name)];
  const own = [...parting.staying, ...parting.spared, ...parting.survivors.map(({ entry }) => entry)];
  const held = [...itself, ...own, ...wanted].filter(isHeld);
  for (const other of leaving.filter(isHeld)) {
    if (await find(parting, other).then(Boolean, () => true)) held.push(other);
  }
  return sharesCluster(parting, found, held);
}

/** Those that the foundation would hold, were they in one cluster, and that no other Application answers for. */
export function survivorsIn({ app, survivors }: Parting, foundation: Entry, spec = foundation.raw?.spec): Entry[] {
  return survivors
    .filter(({ entry, live }) => holds(foundation, spec, entry) && (!ownerOf(live) || owns(app, live)))
    .map(({ entry }) => entry);
}

/** Names one of those that it does hold. */
async function keptIn(parting: Parting, found: Found): Promise<string | undefined> {
  if (!isFoundation(found.entry)) return undefined;
  const candidates = survivorsIn(parting, found.entry, found.live.spec);
  for (const cluster of new Set(candidates.map(clusterOf).sort())) {
    const there = candidates.filter((entry) => clusterOf(entry) === cluster);
    if (await sharesCluster(parting, found, there)) return `it holds ${there.map(describeRef).sort()[0]}`;
  }
  return undefined;
}

/** Marks a foundation that stays for now, so that it does not later take with it what no tracker lists any more. */
export async function pin(parting: Parting, found: Found): Promise<Step | undefined> {
  const { entry, live } = found;
  const isWritable = hasPartIn(parting.app, live) && !entry.isReadOnly && !treatmentOf(parting, found).isReadOnly;
  const reason = isWritable && !live.metadata.annotations?.[KEEP] && (await keptIn(parting, found));
  return reason ? { ...found, patch: { metadata: { annotations: { [KEEP]: reason } } } } : undefined;
}
