import { type Context, done, isRecord, type KubeObject, type Outcome, stalled, wakeAt } from 'zeroloop';
import { describe, rethrowIfLostRace } from './errors.ts';
import { ResourceTracker } from './kinds.ts';
import { holdsDeletion } from './policies/index.ts';
import { conditionOf, notMet, saveStatus } from './status.ts';
import { collectAll } from './tracking/index.ts';

const ORPHAN_FINALIZER = 'app.oam.dev/orphan-resource';
const FIRST_RETRY_MS = 3000;

/** Needs only the trackers, so a refused or malformed Application can be deleted too. */
export async function cleanUp(app: KubeObject, context: Context): Promise<Outcome> {
  const hold = await reasonToHold(app, context);
  if (hold) return stalled(await report(app, hold, 'Unsupported', context), 'Unsupported');

  let problem: { message: string; reason: string };
  try {
    const leftover = await collectAll(app, context);
    if (!leftover) return done();
    problem = { message: leftover, reason: 'Deleting' };
  } catch (error) {
    rethrowIfLostRace(error);
    problem = { message: describe(error), reason: 'ReconcileError' };
  }
  const message = await report(app, problem.message, problem.reason, context);
  return wakeAt(context.retryAt(new Date(app.metadata.deletionTimestamp ?? context.now), FIRST_RETRY_MS), message);
}

async function reasonToHold({ metadata, spec }: KubeObject, { api }: Context): Promise<string | undefined> {
  const policies = isRecord(spec) && Array.isArray(spec.policies) ? spec.policies : [];
  const at = policies.findIndex((policy) => isRecord(policy) && holdsDeletion(String(policy.type)));
  if (at < 0 || metadata.finalizers?.includes(ORPHAN_FINALIZER)) return undefined;
  const labels = { 'app.oam.dev/name': metadata.name, 'app.oam.dev/namespace': metadata.namespace ?? '' };
  if ((await api.list(ResourceTracker, { labels })).length === 0) return undefined;
  return `deletion is held, as spec.policies[${at}].type: ${policies[at].type} is not supported and may protect objects. Remove the policy to delete them all, or this Application's finalizer to keep them all`;
}

/** Gives the message as stored. */
async function report(app: KubeObject, message: string, reason: string, context: Context): Promise<string> {
  const saved = await saveStatus(app, { status: 'deleting', conditions: [notMet('Ready', message, reason)] }, context);
  return conditionOf(saved, 'Ready')?.message ?? message;
}
