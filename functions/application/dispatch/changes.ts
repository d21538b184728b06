// What one object needs, and the writing of it.
import { ApiError, eachAtOnce, type Kind, type KubeObject, messageOf, StartAgain } from 'zeroloop';
import { clusterOf, describeRef } from '../clusters/refs.ts';
import { ApplicationError, type Manifest } from '../model.ts';
import type { Policies } from '../policies/index.ts';
import { fence, keyOf, ownerOf } from '../tracking/ownership.ts';
import type { Scene } from '../tracking/removal.ts';
import type { Entry } from '../tracking/tracker.ts';
import type { Trackers } from '../tracking/trackers.ts';
import { isExpiringJob, jobRunOf } from './expiring-jobs.ts';
import { contentPatch, fullPatch, isUnchanged, originalOf, stamped, wasRenderedFrom } from './manifest.ts';

/** Changes an object's version, and nothing that it does. */
const KEPT_FOR = 'zeroloop.dev/kept-for-generation';
const MOST_TRIES = 3;

export interface DispatchScene extends Scene {
  trackers: Trackers;
  policies: Policies;
}

export type Wanted = Entry & { raw: Manifest };

/** With no `live`, a create. */
export interface Change {
  entry: Wanted;
  kind: Kind;
  live?: KubeObject;
  patch?: object;
}

/** Gives `undefined` for an object that needs no write. */
export type Planner = (scene: DispatchScene, entry: Wanted) => Promise<Change | undefined>;

/** An object that was made from this very manifest is left to drift repair. */
export const planDispatch: Planner = async (scene, entry) => {
  const { app, trackers } = scene;
  const { kind, live } = await readOwned(scene, entry);
  if (!live) return jobRunOf(trackers, entry) ? undefined : { entry, kind };
  // It is unhealthy, so its step waits, and creates it once it has gone.
  if (live.metadata.deletionTimestamp) return undefined;
  // A slow pass may have decided to delete it. That delete is guarded, so any write defeats it.
  const kept = trackers.isCondemned(entry) && { [KEPT_FOR]: String(app.metadata.generation) };
  if (!wasRenderedFrom(live, entry.raw)) {
    const patch = fullPatch(originalOf(live, trackers.manifestsOf(entry)), entry.raw, live);
    return patch && { entry, kind, live, patch };
  }
  if (!kept || live.metadata.annotations?.[KEPT_FOR] === kept[KEPT_FOR]) return undefined;
  return { entry, kind, live, patch: { metadata: { annotations: kept } } };
};

/** A difference that the server would normalise away is found out by a dry run, and is no drift. */
export const planRepair: Planner = async (scene, entry) => {
  const { kind, live } = await readOwned(scene, entry);
  if (isExpiringJob(entry) && (!live || live.metadata.deletionTimestamp)) return undefined;
  if (!live) return { entry, kind };
  if (live.metadata.deletionTimestamp) throw new ApplicationError(`${describeRef(entry)} is being deleted`);
  const original = originalOf(live, scene.trackers.manifestsOf(entry));
  const suspected = contentPatch(original, entry.raw, live);
  if (!suspected) return undefined;
  const answer = await send(scene, { entry, kind, live, patch: suspected }, { dryRun: true });
  const patch = isUnchanged(live, answer) ? undefined : fullPatch(original, entry.raw, live);
  return patch && { entry, kind, live, patch };
};

export async function readOwned(
  { app, clusters }: Scene,
  entry: Entry,
): Promise<{ kind: Kind; live: KubeObject | undefined }> {
  const kind = await clusters.kindOf(entry);
  if (!kind)
    throw new ApplicationError(`${describeRef(entry)}: the cluster does not serve this kind in ${entry.apiVersion}`);
  return { kind, live: await checkOwner(app, entry, clusters.live(entry)) };
}

export async function checkOwner(
  app: KubeObject,
  entry: Entry,
  reading: Promise<KubeObject | undefined>,
): Promise<KubeObject | undefined> {
  const live = await reading;
  const owner = live && ownerOf(live);
  if (!live || owner === keyOf(app)) return live;
  const manager = owner ? `is managed by other application ${owner}` : 'is not managed by any application';
  throw new ApplicationError(`${describeRef(entry)} exists and ${manager}`);
}

export async function send(scene: Scene, { entry, kind, live, patch = {} }: Change, options = {}): Promise<KubeObject> {
  const api = await scene.clusters.api(clusterOf(entry));
  return live ? api.patch(kind, live, patch, options) : api.create(kind, stamped(entry.raw), options);
}

/** Reads an object again whenever it changes under `attempt`, as one does whose controller is busy with its status. */
export async function untilSteady<T>(
  scene: Scene,
  entry: Entry,
  attempt: (isRetry: boolean) => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt(tries > 1);
    } catch (error) {
      if (!isConflict(error) || tries === MOST_TRIES) throw error;
      scene.clusters.forget(entry);
    }
  }
}

/** Records `entries`, and only then makes the changes. Gives what went wrong with each that failed. */
export async function commit(
  scene: DispatchScene,
  entries: Entry[],
  changes: Change[],
  plan: Planner,
): Promise<Map<Entry, Error>> {
  const { app, context, clusters, trackers } = scene;
  const failures = new Map<Entry, Error>();
  const withdraw = changes.some(({ live }) => !live) && (await trackers.recordToCreate(entries));
  if (!withdraw) await trackers.record(entries);
  let mayStillLand = false;

  async function write(planned: Change, isRetry: boolean): Promise<void> {
    const change = isRetry ? await plan(scene, planned.entry) : planned;
    if (!change) return;
    if (!change.live && !withdraw) throw new StartAgain();
    if (isRetry) await fence(context.api, app);
    try {
      clusters.remember(change.entry, await send(scene, change));
    } catch (error) {
      mayStillLand ||= !change.live && (!(error instanceof ApiError) || error.code === 502 || error.code === 504);
      throw error;
    }
  }

  try {
    if (changes.length > 0) await fence(context.api, app);
    await eachAtOnce(changes, (change) =>
      untilSteady(scene, change.entry, (isRetry) => write(change, isRetry)).catch(
        (error: unknown) => void failures.set(change.entry, explain(change.entry, error)),
      ),
    );
  } finally {
    if (withdraw && !mayStillLand) await withdraw();
  }
  return failures;
}

/** A refusal becomes an `ApplicationError`. A lost race and a passing fault stay what they are to the runtime. */
export function explain(entry: Entry, error: unknown): Error {
  if (error instanceof ApplicationError || error instanceof StartAgain) return error;
  if (isConflict(error)) return new StartAgain();
  const message = `${describeRef(entry)}: ${messageOf(error)}`;
  return error instanceof ApiError && !error.isTransient ? new ApplicationError(message) : new Error(message);
}

function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.code === 409;
}
