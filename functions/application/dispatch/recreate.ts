// Whether an object is deleted and created again. That loses what it holds, so every doubt speaks against it.
import { ApiError, isRecord, isSameJson } from 'zeroloop';
import { describeRef } from '../clusters/refs.ts';
import { ApplicationError } from '../model.ts';
import { type FieldPath, isNeverDeleted, outlivesVersion } from '../policies/treatment.ts';
import { isFoundation } from '../tracking/claims.ts';
import { KEEP, otherSharers, owns } from '../tracking/sharing.ts';
import { type Change, type DispatchScene, send } from './changes.ts';
import { asStored, valueAt } from './fields.ts';
import { contentOf, contentPatch, type Merge } from './manifest.ts';

/** An object that must not be deleted is changed in place, if the server allows that. */
export async function patchOrRecreate(scene: DispatchScene, change: Change, merge: Merge): Promise<Change> {
  const fields = changedFields(merge);
  if (fields.length === 0) return change;
  const obstacle = obstacleTo(scene, merge);
  try {
    const answer = await send(scene, change, { dryRun: true });
    const isOnlyNormalised = fields.every((path) => isSameJson(valueAt(answer, path), valueAt(merge.live, path)));
    if (obstacle || isOnlyNormalised) return change;
  } catch (error) {
    if (!(error instanceof ApiError) || error.isTransient || error.isConflict) throw error;
    if (obstacle) {
      throw new ApplicationError(`${describeRef(change.entry)} is not recreated, as ${obstacle}: ${error.message}`);
    }
  }
  return recreation(scene, change);
}

async function recreation(scene: DispatchScene, { entry, kind, live }: Change): Promise<Change> {
  // The server finds the name taken only after admission and validation have passed.
  await send(scene, { entry, kind }, { dryRun: true }).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.reason !== 'AlreadyExists') throw error;
  });
  return { entry, kind, replaces: live };
}

function obstacleTo({ app }: DispatchScene, { manifest, live, treatment }: Merge): string | undefined {
  if (!owns(app, live)) return 'it has yet to be taken over';
  if (isFoundation({ ...manifest, name: live.metadata.name })) return 'all that it holds would be deleted';
  if (otherSharers(app, live).length > 0) return 'other applications share it';
  const isKept = isNeverDeleted(treatment) || outlivesVersion(treatment) || live.metadata.annotations?.[KEEP];
  return isKept ? 'a policy keeps it' : undefined;
}

/** What the server or others have added to a field is no change. */
function changedFields(merge: Merge): FieldPath[] {
  const { original, manifest, live, treatment } = merge;
  const [wanted, patch] = [contentOf(manifest), contentPatch(merge)];
  return asStored(manifest, treatment.recreatedFor).filter((path) => {
    const value = valueAt(wanted, path);
    const isEdited = original !== undefined && !isSameJson(valueAt(original, path), value);
    return touches(patch, live, path) && (isEdited || !covers(valueAt(live, path), value));
  });
}

/** Whether a merge patch, which holds only differences and replaces lists whole, changes the field. */
function touches(patch: unknown, live: unknown, path: FieldPath): boolean {
  const [step, ...rest] = path;
  if (patch === undefined) return false;
  if (step !== undefined && isRecord(patch)) return touches(valueAt(patch, [step]), valueAt(live, [step]), rest);
  return !isSameJson(valueAt(patch, path) ?? null, valueAt(live, path) ?? null);
}

/** The server stores no field that has its type's zero value. */
function covers(live: unknown, wanted: unknown): boolean {
  if (isRecord(wanted)) return Object.entries(wanted).every(([key, inner]) => covers(valueAt(live, [key]), inner));
  if (Array.isArray(wanted)) return wanted.every((inner, at) => covers(valueAt(live, [String(at)]), inner));
  return wanted === undefined || wanted === live || (!wanted && live === undefined);
}
