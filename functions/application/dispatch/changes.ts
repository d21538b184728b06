// The writing of what objects need.
import { ApiError, eachAtOnce, type Kind, type KubeObject, messageOf, StartAgain } from 'zeroloop';
import { clusterOf, describeRef } from '../clusters/refs.ts';
import { ApplicationError, type Manifest } from '../model.ts';
import type { Scene } from '../tracking/finding.ts';
import { fence, keyOf } from '../tracking/ownership.ts';
import { hasPartIn, SHARED_BY } from '../tracking/sharing.ts';
import type { Entry } from '../tracking/tracker.ts';
import type { Trackers } from '../tracking/trackers.ts';
import { stamped, withMetadata } from './manifest.ts';

const MOST_TRIES = 3;

export interface DispatchScene extends Scene {
  trackers: Trackers;
}

export type Wanted = Entry & { raw: Manifest };

/** With no `live`, a create. */
export interface Change {
  entry: Wanted;
  kind: Kind;
  live?: KubeObject;
  patch?: object;
  /** Is deleted before the create. */
  replaces?: KubeObject | undefined;
}

/** Gives `undefined` for an object that needs no write. */
export type Planner = (scene: DispatchScene, entry: Wanted) => Promise<Change | undefined>;

export async function send(scene: Scene, { entry, kind, live, patch = {} }: Change, options = {}): Promise<KubeObject> {
  const api = await scene.clusters.api(clusterOf(entry));
  if (live) return api.patch(kind, live, patch, options);
  const shared = scene.policies.treat(entry.raw).isShared ? { annotations: { [SHARED_BY]: keyOf(scene.app) } } : {};
  return api.create(kind, withMetadata(stamped(entry.raw), shared), options);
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
  // Like a create, adopting or joining could land after a collection had found nothing of ours there.
  const isClaim = ({ live }: Change): boolean => !live || !hasPartIn(app, live);
  const withdraw = changes.some(isClaim) && (await trackers.recordToCreate(entries));
  if (!withdraw) await trackers.record(entries);
  let mayStillLand = false;

  async function write(planned: Change, isRetry: boolean): Promise<void> {
    const change = isRetry ? await plan(scene, planned.entry) : planned;
    if (!change) return;
    if (isClaim(change) && !withdraw) throw new StartAgain();
    if (isRetry) await fence(context.api, app);
    if (change.replaces) {
      clusters.forget(change.entry);
      await (await clusters.api(clusterOf(change.entry))).delete(change.kind, change.replaces, { ifUnchanged: true });
    }
    try {
      clusters.remember(change.entry, await send(scene, change));
    } catch (error) {
      mayStillLand ||= isClaim(change) && (!(error instanceof ApiError) || error.code === 502 || error.code === 504);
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
  return error instanceof ApiError && error.isConflict;
}
