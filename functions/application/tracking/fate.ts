// What becomes of one object that an Application lets go of.
import { clusterOf, describeRef } from '../clusters/refs.ts';
import { isNeverDeleted } from '../policies/treatment.ts';
import { applicationRef, holds, isFoundation, isNamesake, otherApplicationsObjects, sharesCluster } from './claims.ts';
import { type Found, find, type Scene, treatmentOf } from './finding.ts';
import { APP_NAME, APP_NAMESPACE, keyOf, ownerOf } from './ownership.ts';
import { hasPartIn, KEEP, otherSharers, owns, SHARED_BY } from './sharing.ts';
import type { Entry } from './tracker.ts';

/** What to write to an object. With no patch, it is deleted. */
export type Step = Found & { patch?: object };

export interface Parting extends Scene {
  staying: Entry[];
  /** Those that are still there after we have let go of them. */
  survivors: Found[];
  foreign?: ReturnType<typeof otherApplicationsObjects>;
}

/** `undefined` if there is nothing, or nothing more, to do to it. */
export async function letGo(parting: Parting, found: Found): Promise<Step | undefined> {
  const { app, staying, survivors } = parting;
  const { entry, live } = found;
  const treatment = treatmentOf(parting, found);
  if (entry.isReadOnly || treatment.isReadOnly || !hasPartIn(app, live)) {
    if (!live.metadata.deletionTimestamp) survivors.push(found);
    return undefined;
  }
  const namesakes = staying.filter((other) => isNamesake(entry, other));
  if (!staying.includes(entry) && (await sharesCluster(parting, found, namesakes))) return undefined;
  if (live.metadata.deletionTimestamp) return found;

  const isKept = entry.skipGC || isNeverDeleted(treatment);
  const reason = keptIn(parting, entry, live.spec) ?? (isKept ? `${keyOf(app)} keeps it` : undefined);
  const others = otherSharers(app, live);
  const isLast = others.length === 0 && owns(app, live);
  if (isLast && !reason && !live.metadata.annotations?.[KEEP] && !(await isNeeded(parting, found))) return found;

  const [name = null, namespace = name && 'default'] = others[0]?.split('/').reverse() ?? [];
  const labels = owns(app, live) ? { [APP_NAME]: name, [APP_NAMESPACE]: namespace } : undefined;
  const annotations = { [SHARED_BY]: others.join(',') || null, [KEEP]: isLast ? undefined : reason };
  return { ...found, patch: { metadata: { labels, annotations } } };
}

/** Whether it is a foundation of something that stays. */
async function isNeeded(parting: Parting, found: Found): Promise<boolean> {
  const isHeld = (other: Entry): boolean => holds(found.entry, found.live.spec, other);
  if (!isFoundation(found.entry)) return false;
  parting.foreign ??= otherApplicationsObjects(parting);
  const { wanted, leaving } = await parting.foreign;
  const { name, namespace, deletionTimestamp } = parting.app.metadata;
  const itself = deletionTimestamp ? [] : [applicationRef(namespace, name)];
  const held = [...itself, ...parting.staying, ...parting.survivors.map(({ entry }) => entry), ...wanted].filter(
    isHeld,
  );
  for (const other of leaving.filter(isHeld)) {
    if (await find(parting, other).then(Boolean, () => true)) held.push(other);
  }
  return sharesCluster(parting, found, held);
}

/** Names a survivor that the foundation holds, and that no other Application answers for. */
export function keptIn(
  { app, survivors }: Parting,
  foundation: Entry,
  spec = foundation.raw?.spec,
): string | undefined {
  if (!isFoundation(foundation)) return undefined;
  return survivors
    .filter(({ live }) => !ownerOf(live) || owns(app, live))
    .filter(({ entry }) => holds(foundation, spec, entry) && clusterOf(entry) === clusterOf(foundation))
    .map(({ entry }) => `it holds ${describeRef(entry)}`)
    .sort()[0];
}

/** Marks a foundation that stays for now, so that it does not later take with it what no tracker lists any more. */
export function pin(parting: Parting, found: Found): Step | undefined {
  const { entry, live } = found;
  const reason = keptIn(parting, entry, live.spec);
  const isWritable = hasPartIn(parting.app, live) && !entry.isReadOnly && !treatmentOf(parting, found).isReadOnly;
  if (!reason || !isWritable || live.metadata.annotations?.[KEEP]) return undefined;
  return { ...found, patch: { metadata: { annotations: { [KEEP]: reason } } } };
}
