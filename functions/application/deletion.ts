import { type Context, done, isRecord, type KubeObject, type Outcome, stalled, wakeAt } from 'zeroloop';
import { openClusters } from './clusters/index.ts';
import { describe, rethrowIfLostRace } from './errors.ts';
import type { Policy } from './kinds.ts';
import { ApplicationError } from './model.ts';
import { parseProtections, policiesOf } from './policies/index.ts';
import { firstOfEach, type Governance, isNeverDeleted, type Treatment } from './policies/treatment.ts';
import { conditionOf, notMet, saveStatus } from './status.ts';
import { collectAll, listTrackers } from './tracking/index.ts';
import { ORPHAN_FINALIZER } from './tracking/names.ts';
import { latestRevisionOf, PUBLISH_VERSION, publishedVersionOf } from './tracking/ownership.ts';
import { recordsIn, specInRevision } from './tracking/past.ts';

const FIRST_RETRY_MS = 3000;

/** Needs only the trackers and the policies that protect objects, so a refused or malformed Application can be deleted too. */
export async function cleanUp(app: KubeObject, context: Context): Promise<Outcome> {
  let problem: { message: string; reason: string };
  try {
    const { own } = await listTrackers(app, context);
    const { policies, mistake } = await protectionsOf(app, context);
    const isAtRisk =
      own.some(({ entries }) => entries.size > 0) && !app.metadata.finalizers?.includes(ORPHAN_FINALIZER);
    if (mistake && isAtRisk) {
      const hold = `deletion is held, as a policy that may protect objects cannot be read: ${mistake}. Removing this Application's finalizer instead keeps all its objects`;
      return stalled(await report(app, hold, 'ReconcileError', context), 'FailedParse');
    }
    const leftover = await collectAll({ app, context, clusters: openClusters(context), policies }, own);
    if (!leftover) return done();
    problem = { message: leftover, reason: 'Deleting' };
  } catch (error) {
    rethrowIfLostRace(error);
    problem = { message: describe(error), reason: 'ReconcileError' };
  }
  const message = await report(app, problem.message, problem.reason, context);
  return wakeAt(context.retryAt(new Date(app.metadata.deletionTimestamp ?? context.now), FIRST_RETRY_MS), message);
}

/** Those of the spec as it stands, and of the published one: either can spare an object. */
async function protectionsOf(
  app: KubeObject,
  context: Context,
): Promise<{ policies: Governance; mistake: string | undefined }> {
  const published = publishedVersionOf(app) && latestRevisionOf(app)?.name;
  const specs = new Map([
    ['mend or remove it', app.spec],
    [
      `it is in the published revision ${published}, so remove the annotation ${PUBLISH_VERSION}`,
      await specInRevision({ app, context }, published),
    ],
  ]);
  const all: Governance[] = [];
  let mistake: string | undefined;
  for (const [mend, spec] of specs) {
    const policies = recordsIn(isRecord(spec) && spec.policies) as Policy[];
    try {
      all.push(parseProtections(policiesOf({ spec: { components: [], policies } })));
    } catch (error) {
      if (!(error instanceof ApplicationError)) throw error;
      mistake ??= `${error.message}; ${mend}`;
    }
  }
  const treat: Governance['treat'] = (subject): Treatment => {
    const each = all.map((one) => one.treat(subject));
    return { isOrphaned: each.some(isNeverDeleted), isReadOnly: each.some(({ isReadOnly }) => isReadOnly) };
  };
  return { policies: { treat, collection: firstOfEach(all.map(({ collection }) => collection)) }, mistake };
}

/** Gives the message as stored. */
async function report(app: KubeObject, message: string, reason: string, context: Context): Promise<string> {
  const saved = await saveStatus(app, { status: 'deleting', conditions: [notMet('Ready', message, reason)] }, context);
  return conditionOf(saved, 'Ready')?.message ?? message;
}
