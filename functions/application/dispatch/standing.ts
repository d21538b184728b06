// Whether an Application may write to an object, and the marks that give it its part in it.
import type { Kind, KubeObject } from 'zeroloop';
import { describeRef } from '../clusters/refs.ts';
import { ApplicationError } from '../model.ts';
import type { Occasion, Treatment } from '../policies/treatment.ts';
import { keyOf, latestRevisionOf, ownerLabelsOf, ownerOf } from '../tracking/ownership.ts';
import { hasPartIn, otherSharers, owns, SHARED_BY, sharersOf } from '../tracking/sharing.ts';
import type { DispatchScene, Wanted } from './changes.ts';

/** Changes an object's version, and nothing that it does. */
const KEPT_FOR = 'zeroloop.dev/kept-for-generation';

export interface Marks {
  labels?: Record<string, string>;
  annotations?: Record<string, string | null>;
}

export async function readOwned(
  scene: DispatchScene,
  entry: Wanted,
  occasion: Occasion,
): Promise<{ kind: Kind; live: KubeObject | undefined }> {
  const kind = await scene.clusters.kindOf(entry);
  if (!kind)
    throw new ApplicationError(`${describeRef(entry)}: the cluster does not serve this kind in ${entry.apiVersion}`);
  return { kind, live: await checkOwner(scene, entry, occasion) };
}

/** Gives the live object, unless it is a stranger's. */
export async function checkOwner(
  { app, clusters, policies }: DispatchScene,
  entry: Wanted,
  occasion: Occasion,
): Promise<KubeObject | undefined> {
  const live = await clusters.live(entry);
  const { isReadOnly, isShared, mayAdopt } = policies.treat(entry.raw);
  if (!live || isReadOnly || owns(app, live)) return live;
  const owner = ownerOf(live);
  if (!owner && mayAdopt) return live;
  // An object that outlives the spec may outlive its rule too.
  if (owner && (isShared ? sharersOf(live).length > 0 : occasion === 'repair' && hasPartIn(app, live))) return live;
  const manager = owner ? `is managed by other application ${owner}` : 'is not managed by any application';
  const unshared = owner && isShared ? ', which does not share it' : '';
  throw new ApplicationError(`${describeRef(entry)} exists and ${manager}${unshared}`);
}

/** Another Application owns it, so only marks may be written. */
export function isGuest(app: KubeObject, live: KubeObject): boolean {
  return ownerOf(live) !== undefined && !owns(app, live);
}

export function missingReadOnly(entry: Omit<Wanted, 'raw'>): ApplicationError {
  return new ApplicationError(`${describeRef(entry)} is read-only and does not exist`);
}

/** Those that the object lacks. */
export function marksFor(scene: DispatchScene, entry: Wanted, live: KubeObject, occasion: Occasion): Marks {
  const { app, trackers, policies } = scene;
  const treatment = policies.treat(entry.raw);
  const { isShared } = treatment;
  const isAdopted = ownerOf(live) === undefined;
  const annotations: NonNullable<Marks['annotations']> = {};
  const others = otherSharers(app, live);

  if (isShared && !sharersOf(live).includes(keyOf(app))) {
    annotations[SHARED_BY] = (isGuest(app, live) ? [...others, keyOf(app)] : [keyOf(app), ...others]).join(',');
  }
  if (occasion === 'update') {
    if (!isShared && others.length === 0 && sharersOf(live).length > 0) annotations[SHARED_BY] = null;
    // A slow pass may be about to delete it, or to make a change that no repair would undo. Both are guarded, so any
    // write defeats them.
    const mayStayWrong = trackers.history.length > 0 && keepsLateUpdates(treatment) && !isGuest(app, live);
    const keptFor = `${app.metadata.generation} (${latestRevisionOf(app)?.name})${isShared ? ` of ${keyOf(app)}` : ''}`;
    if ((trackers.isCondemned(entry) || mayStayWrong) && live.metadata.annotations?.[KEPT_FOR] !== keptFor) {
      annotations[KEPT_FOR] = keptFor;
    }
  }
  return {
    ...(isAdopted && { labels: ownerLabelsOf(app) }),
    ...(Object.keys(annotations).length > 0 && { annotations }),
  };
}

function keepsLateUpdates({ isUnrepaired, leaves }: Treatment): boolean {
  return Boolean(isUnrepaired || (leaves?.repair.length && !leaves.update.length));
}

/** `undefined` if there is neither a patch nor a mark. */
export function withMarks(patch: { metadata?: Marks } | undefined, marks: Marks): object | undefined {
  if (!marks.labels && !marks.annotations) return patch;
  const metadata = { ...patch?.metadata };
  if (marks.labels) metadata.labels = { ...metadata.labels, ...marks.labels };
  if (marks.annotations) metadata.annotations = { ...metadata.annotations, ...marks.annotations };
  return { ...patch, metadata };
}
