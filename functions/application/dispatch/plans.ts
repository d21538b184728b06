// What one object needs.
import type { Kind, KubeObject } from 'zeroloop';
import { describeRef } from '../clusters/refs.ts';
import { ApplicationError } from '../model.ts';
import type { Occasion, Treatment } from '../policies/treatment.ts';
import { type Change, type DispatchScene, type Planner, send, type Wanted } from './changes.ts';
import { isExpiringJob, jobRunOf } from './expiring-jobs.ts';
import { contentPatch, fullPatch, isUnchanged, type Merge, originalOf, wasRenderedFrom } from './manifest.ts';
import { isGuest, marksFor, missingReadOnly, readOwned, withMarks } from './standing.ts';

/** An object that was made from this very manifest is left to drift repair. */
export const planDispatch: Planner = async (scene, entry) => {
  const treatment = scene.policies.treat(entry.raw);
  const { kind, live } = await readOwned(scene, entry, 'update');
  if (treatment.isReadOnly && !live) throw missingReadOnly(entry);
  if (!live) return jobRunOf(scene.trackers, entry) ? undefined : { entry, kind };
  // One that is being deleted is unhealthy, so its step waits, and creates it once it has gone.
  if (treatment.isReadOnly || live.metadata.deletionTimestamp) return undefined;
  const merge = mergeFor(scene, entry, live, 'update');
  return changeOf(scene, { entry, kind }, merge, !isLeftAlone(scene, merge) && !wasRenderedFrom(live, entry.raw));
};

/** A difference that the server would normalise away is found out by a dry run, and is no drift. */
export const planRepair: Planner = async (scene, entry) => {
  const { kind, live } = await readOwned(scene, entry, 'repair');
  const mayGo = isExpiringJob(entry) || leavesAll(scene.policies.treat(entry.raw), 'repair');
  if (mayGo && (!live || live.metadata.deletionTimestamp)) return undefined;
  if (!live) return { entry, kind };
  if (live.metadata.deletionTimestamp) throw new ApplicationError(`${describeRef(entry)} is being deleted`);
  const merge = mergeFor(scene, entry, live, 'repair');
  const suspected = isLeftAlone(scene, merge) ? undefined : contentPatch(merge);
  const answer = suspected && (await send(scene, { entry, kind, live, patch: suspected }, { dryRun: true }));
  return changeOf(scene, { entry, kind }, merge, answer !== undefined && !isUnchanged(live, answer));
};

async function changeOf(
  scene: DispatchScene,
  { entry, kind }: { entry: Wanted; kind: Kind },
  merge: Merge,
  isOutdated: boolean,
): Promise<Change | undefined> {
  const { live, occasion, treatment } = merge;
  const patch = withMarks(isOutdated ? fullPatch(merge) : undefined, marksFor(scene, entry, live, occasion));
  if (!patch) return undefined;
  const change = { entry, kind, live, patch };
  // Never in a repair: an object that a webhook rewrites would be deleted again and again.
  const mayRecreate = isOutdated && occasion === 'update' && treatment.recreatedFor?.length;
  return mayRecreate ? (await import('./recreate.ts')).patchOrRecreate(scene, change, merge) : change;
}

function mergeFor({ trackers, policies }: DispatchScene, entry: Wanted, live: KubeObject, occasion: Occasion): Merge {
  const original = originalOf(live, trackers.manifestsOf(entry));
  return { original, manifest: entry.raw, live, occasion, treatment: policies.treat(entry.raw) };
}

function isLeftAlone({ app }: DispatchScene, { live, treatment, occasion }: Merge): boolean {
  return isGuest(app, live) || leavesAll(treatment, occasion);
}

function leavesAll({ leaves }: Treatment, occasion: Occasion): boolean {
  return leaves?.[occasion].some((path) => path.length === 0) ?? false;
}
