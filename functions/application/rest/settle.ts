// The whole pass, and the note that spares the next one.
import { ApiError, type Context, type KubeObject, type Outcome } from 'zeroloop';
import { ComponentDefinition } from '../definitions/kinds.ts';
import { isAutoUpdated } from '../definitions/names.ts';
import { type App, ApplicationRevision, ResourceTracker } from '../kinds.ts';
import type { Definitions } from '../model.ts';
import { type Passed, reconcile } from '../reconcile.ts';
import { latestRevisionOf, publishedVersionOf } from '../tracking/ownership.ts';
import { hasPartIn } from '../tracking/sharing.ts';
import { digestOf, hasRunToTheEnd, holderOf, type Note, REST_NOTE } from './note.ts';
import { statusFieldsSeenBy } from './status-fields.ts';
import { type Sighting, type Witness, witness } from './witness.ts';

/** A tracker's annotations may take 256 KiB together. */
const LONGEST_NOTE = 64 * 1024;

/**
 * Only a pass that wrote nothing shows that there is nothing to do, and only one that wrote anyway may add a write. So
 * a pass that brings the Application to rest is followed at once by a second, and the note is of that one.
 */
export async function settle(app: App, context: Context): Promise<Outcome> {
  const working = witness(context);
  const first = await reconcile(app, working.context);
  const hasTime = +context.deadline - +context.clock() > context.settings.deadlineMs * 0.7;
  if (!working.hasWritten || working.usesOtherClusters || !hasTime || !hasEnded(first)) return first.outcome;

  const checking = witness(context);
  const second = await reconcile(first.app, checking.context);
  if (!checking.hasWritten && checking.isRepeatable && hasEnded(second) && second.definitions) {
    await leaveNote(second.app, second.definitions, checking, context);
  }
  return second.outcome;
}

/** One that waits for a time depends on the clock, which no note can stand for. */
function hasEnded({ app, outcome }: Passed): boolean {
  return outcome.type === 'done' && hasRunToTheEnd(app);
}

async function leaveNote(app: KubeObject, definitions: Definitions, seen: Witness, context: Context): Promise<void> {
  const { trackers = [] } = seen;
  const found = [...seen.objects]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, one]) => one)
    .filter((one) => !isFrozen(one, app, definitions));
  const named = { reads: found.map(({ read }) => read), statusFields: statusFieldsSeenBy(definitions) };
  const digest = digestOf({ app, trackers, objects: found.map(({ object }) => object) }, named, context);
  const text = JSON.stringify({ ...named, digest } satisfies Note);
  const holder = holderOf(trackers);
  if (!holder || text.length > LONGEST_NOTE) return;
  try {
    await context.api.patch(ResourceTracker, holder, { metadata: { annotations: { [REST_NOTE]: text } } });
  } catch (error) {
    // Whoever changed the tracker has outdated the note already.
    if (!(error instanceof ApiError && error.isConflict)) throw error;
  }
}

/** A revision never changes, and its copies stand in for the component definitions. */
function isFrozen(
  { read: [, kind, , , name], object }: Sighting,
  app: KubeObject,
  { components }: Definitions,
): boolean {
  // Deleting a published one puts the edits that waited in force.
  if (kind === ApplicationRevision.kind) return name === latestRevisionOf(app)?.name && !publishedVersionOf(app);
  const isDeployed = object !== undefined && hasPartIn(app, object);
  return kind === ComponentDefinition.kind && components.has(name) && !isDeployed && !isAutoUpdated(app);
}
