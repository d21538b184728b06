// The end of a pass: what follows the workflow.
import { type Context, done, type KubeObject, type Outcome, parseDuration, StartAgain, wakeAt } from 'zeroloop';
import type { OpenClusters } from './clusters/index.ts';
import { describe, rethrowIfLostRace } from './errors.ts';
import { type App, Application } from './kinds.ts';
import type { Policies } from './policies/index.ts';
import { notMet, passedUpTo, READY, sinceOf } from './status.ts';
import { collect, type Trackers } from './tracking/index.ts';
import { knownComponents } from './tracking/past.ts';
import type { Entry } from './tracking/tracker.ts';
import { unfinishedVerdict, type Verdict } from './verdict.ts';
import type { Advanced } from './workflow/index.ts';

export interface Upkeep {
  /** As last read or written. */
  app: App;
  context: Context;
  clusters: OpenClusters;
  trackers: Trackers;
  policies: Policies;
  trimRevisions(spare?: number): Promise<void>;
  /** Why drift could not be repaired. */
  drift: string | undefined;
}

const INTERVAL = 'app.oam.dev/reconcile-interval';
const SHORTEST_INTERVAL_MS = 10_000;
const FIRST_RETRY_MS = 3000;

export async function conclude(parts: Upkeep, advanced: Advanced): Promise<Verdict> {
  const { status } = advanced.run;
  if (status === 'succeeded') return upkeep(parts, advanced);
  const verdict = unfinishedVerdict(advanced, parts.context);
  return status === 'failed' && parts.policies.collection.followsFailure ? afterFailure(parts, verdict) : verdict;
}

/** A failed run has not said which objects its components keep, so only those of components that have gone are collected. */
async function afterFailure(parts: Upkeep, verdict: Verdict): Promise<Verdict> {
  const { context, trackers, policies } = parts;
  if (!trackers.current || trackers.history.length === 0) return verdict;
  let leftover: string | undefined;
  try {
    const given = await knownComponents(parts, [trackers.current]);
    const names = new Set([
      ...given.map(({ name }) => name),
      ...policies.builtIn.flatMap(({ effects }) => effects.adds ?? []),
    ]);
    leftover = await collectGarbage(
      parts,
      ({ creator, component }) => creator !== 'policy' && (!component || names.has(component)),
    );
  } catch (cause) {
    rethrowIfLostRace(cause);
    leftover = describe(cause);
  }
  if (!leftover) return verdict;
  return {
    ...verdict,
    conditions: [...verdict.conditions, notMet('Synced', leftover, 'Deleting')],
    outcome: (saved) => wakeAt(context.retryAt(sinceOf(saved, 'Synced', context.now), FIRST_RETRY_MS), leftover),
  };
}

async function upkeep(parts: Upkeep, { services, reviewErrors }: Advanced): Promise<Verdict> {
  const { app, context, drift } = parts;
  let error = reviewErrors.length > 0 ? describe(new AggregateError(reviewErrors)) : undefined;
  let leftover: string | undefined;
  try {
    // While a component does not render, nothing is deleted.
    if (!error) leftover = await collectGarbage(parts);
    // The order of deletion is read from the earlier revisions.
    const { isOrdered, spareRevisions } = parts.policies.collection;
    if (!error && !(leftover && isOrdered)) await parts.trimRevisions(spareRevisions);
  } catch (cause) {
    rethrowIfLostRace(cause);
    error = describe(cause);
  }

  const problems = [
    ...(drift ? [notMet('StateKeep', drift)] : []),
    ...(error ? [notMet('Synced', error), notMet('Ready', error)] : []),
    ...(leftover ? [notMet('Ready', leftover, 'Deleting')] : []),
  ];
  const outcome = (saved: KubeObject): Outcome => {
    const retries = problems.map(({ type }) => +context.retryAt(sinceOf(saved, type, context.now), FIRST_RETRY_MS));
    const times = [...retries, ...nextRound(app, context)];
    return times.length > 0 ? wakeAt(new Date(Math.min(...times)), problems[0]?.message) : done();
  };
  return {
    phase: services.every(({ healthy }) => healthy) ? 'running' : 'unhealthy',
    conditions: [...passedUpTo(), ...(error || leftover ? [] : [READY]), ...problems],
    warning: error && 'FailedSync',
    outcome,
  };
}

async function collectGarbage(parts: Upkeep, mayBeWanted?: (entry: Entry) => boolean): Promise<string | undefined> {
  const { app, context, trackers } = parts;
  if (trackers.history.length > 0) {
    // Trackers are read after the Application. Between the two, another pass may have begun a run and its empty tracker.
    const current = await context.api.get(Application.unchecked, app.metadata);
    if (current?.metadata.resourceVersion !== app.metadata.resourceVersion) throw new StartAgain();
  }
  return collect(parts, mayBeWanted);
}

function nextRound({ metadata }: App, { now, warn }: Context): number[] {
  const text = metadata.annotations?.[INTERVAL];
  if (text === undefined) return [];
  const interval = parseDuration(text) ?? 0;
  if (interval >= SHORTEST_INTERVAL_MS) return [now.getTime() + interval];
  warn(`the annotation ${INTERVAL} has no effect: it must be a duration of 10s or more`);
  return [];
}
