import { type Context, type Outcome, stalled, wakeAt } from 'zeroloop';
import { openClusters } from './clusters/index.ts';
import { openCue } from './cue/index.ts';
import { callDependants, noteAwaited } from './dependants.ts';
import { openDispatcher } from './dispatch/index.ts';
import { describe, isOutage, rethrowIfLostRace } from './errors.ts';
import type { App } from './kinds.ts';
import { ApplicationError, type Definitions, LOCAL, type RenderedObject } from './model.ts';
import { type Parsed, parse, Refusal } from './parse.ts';
import { Unavailable } from './references/reading.ts';
import { renderPolicies } from './rendering/index.ts';
import { conditionOf, notMet, type PassStage, passedUpTo, saveStatus, sinceOf, statusOf, stoppedAt } from './status.ts';
import { ownTrackers, Trackers } from './tracking/index.ts';
import { type RevisionInUse, resolveRevision } from './tracking/revisions.ts';
import { conclude } from './upkeep.ts';
import { NOT_YET, noLaterThan, withDrift } from './verdict.ts';
import { runWorkflow } from './workflow/index.ts';
import { noteRestartRequest, restartTimeOf } from './workflow/restart.ts';
import { hasSucceeded, newRun, type WorkflowStatus } from './workflow/run.ts';
import { needsNoTracker } from './workflow/trackerless.ts';

const FIRST_RETRY_MS = 5000;
/** What has been missing for this long is more likely misspelt than on its way, and is worth no alarm. */
const LEFT_TO_SWEEPS_MS = 30 * 60_000;
const PHASES: Record<PassStage, string> = {
  Parsed: 'rendering',
  Revision: 'rendering',
  Policy: 'generatingPolicy',
  Render: 'rendering',
  Workflow: 'runningWorkflow',
};

interface Pass {
  /** As last written. */
  app: App;
  /** Where an error is reported. */
  stage: PassStage;
  /** Those in force, once that is known. */
  definitions?: Definitions | undefined;
  context: Context;
}

export interface Passed extends Pick<Pass, 'app' | 'definitions'> {
  outcome: Outcome;
}

export async function reconcile(app: App, context: Context): Promise<Passed> {
  const pass: Pass = { app, stage: 'Parsed', context };
  const outcome = await runStages(pass).catch((error: unknown) => {
    rethrowIfLostRace(error);
    if (isOutage(error)) throw error;
    return reportError(pass, error);
  });
  return { app: pass.app, definitions: pass.definitions, outcome };
}

async function runStages(pass: Pass): Promise<Outcome> {
  const { context } = pass;
  const parsed = await parse(pass.app, context);
  const { app, policies } = parsed;
  pass.app = await noteRestartRequest(pass.app, context);

  pass.stage = 'Revision';
  const own = await ownTrackers(app, context);
  const stored = await resolveRevision(parsed, own, context);
  const { revision, definitions } = stored;
  pass.definitions = definitions;
  const trackers = new Trackers(app, context, own, stored.version);
  const run = await currentRun(pass, parsed, stored, trackers.hasCurrent);
  await trackers.begin();

  const clusters = openClusters(context);
  const dispatcher = openDispatcher({ app, context, clusters, trackers, policies });
  const { isTracked, trackedName } = trackers;
  const tools = { app, revision, definitions, clusters, cue: openCue(context), dispatcher, isTracked, trackedName };

  pass.stage = 'Policy';
  if (parsed.policies.custom.length > 0) {
    const objects = (await renderPolicies(parsed.policies.custom, tools)).map(
      (manifest): RenderedObject => ({
        manifest,
        cluster: manifest.metadata.labels?.['app.oam.dev/cluster'] || LOCAL,
        stage: 'DefaultDispatch',
      }),
    );
    await dispatcher.dispatch('policy', objects);
  }

  pass.stage = 'Workflow';
  const old = statusOf(pass.app);
  const drift = hasSucceeded(run) || (run.suspend && !run.finished) ? await dispatcher.repairDrift() : undefined;
  const progress = { stored: pass.app, run, services: old.services ?? [] };
  const advanced = await runWorkflow(parsed.workflow, progress, tools, context);
  const isDeployed = hasSucceeded(advanced.run);
  const isJustDeployed = isDeployed && !run.finished;
  if (advanced.run.finished) await stored.finish(isDeployed, advanced.run);
  const inForce = { ...pass.app, spec: app.spec };
  const parts = { app: inForce, context, clusters, trackers, policies, drift, trimRevisions: stored.trim };
  const concluded = await conclude(parts, advanced);
  const verdict = drift && advanced.run.suspend ? withDrift(concluded, drift, context) : concluded;
  if (trackers.current) await noteAwaited(trackers.current.object, advanced.awaited, context);

  pass.app = await saveStatus(
    pass.app,
    {
      status: verdict.phase,
      conditions: verdict.conditions,
      latestRevision: revision,
      workflow: advanced.run,
      services: advanced.services,
      appliedResources: dispatcher
        .applied(old.appliedResources ?? [])
        .filter((one) => !isJustDeployed || isTracked(one)),
    },
    context,
  );
  if (isJustDeployed) await context.events.normal(app, 'Deployed', `deployed ${revision.name}`);
  const wasRunning = old.status === 'running' && old.observedGeneration === app.metadata.generation;
  if (verdict.phase === 'running' && !wasRunning) await callDependants(app, context);
  const failure = conditionOf(pass.app, 'Ready');
  if (verdict.warning && failure?.message) await context.events.warning(app, verdict.warning, failure.message);
  const [outcome, restartAt] = [verdict.outcome(pass.app), restartTimeOf(pass.app)];
  return restartAt ? noLaterThan(restartAt, outcome) : outcome;
}

/**
 * A generation without a tracker has applied nothing, even if its spec is back to that of the finished run. The new run
 * is stored before the tracker is made: an empty tracker beside a run that had succeeded would have everything collected.
 */
async function currentRun(
  pass: Pass,
  { workflow }: Parsed,
  { revision, version }: RevisionInUse,
  hasTracker: boolean,
): Promise<WorkflowStatus> {
  const { now } = pass.context;
  const { workflow: old, workflowRestartScheduledAt: askedFor } = statusOf(pass.app);
  const isRestartDue = +(restartTimeOf(pass.app) ?? Number.NaN) <= +now;
  const isUntouched = !old?.finished && !old?.steps?.length;
  if (old?.appRevision === version.runName && !isRestartDue) {
    if (hasTracker || isUntouched) return old;
    if (needsNoTracker(pass.app)) {
      // Whatever these list is an earlier run's.
      pass.app = await saveStatus(pass.app, { services: [], appliedResources: [] }, pass.context);
      return old;
    }
  }

  const run = newRun(workflow, version.runName, now);
  const conditions = [...passedUpTo('Policy'), notMet('Workflow', ...NOT_YET), notMet('Ready', ...NOT_YET)];
  pass.app = await saveStatus(
    pass.app,
    {
      status: 'runningWorkflow',
      conditions,
      latestRevision: revision,
      workflow: run,
      // Whatever starts a run answers a request that is due.
      workflowRestartScheduledAt: Date.parse(askedFor ?? '') <= +now ? null : undefined,
      services: [],
      appliedResources: [],
    },
    pass.context,
  );
  return run;
}

async function reportError({ app, stage, context }: Pass, error: unknown): Promise<Outcome> {
  const reason = error instanceof Refusal ? 'Unsupported' : undefined;
  const conditions = stoppedAt(stage, describe(error), reason);
  const saved = await saveStatus(app, { status: PHASES[stage], conditions }, context);
  const message = conditionOf(saved, stage)?.message ?? '';
  // Parsing reads only the spec and the definitions, and a change to either wakes us.
  if (stage === 'Parsed' && error instanceof ApplicationError) return stalled(message, reason ?? 'FailedParse');
  const since = sinceOf(saved, stage, context.now);
  if (error instanceof Unavailable && +context.now - +since > LEFT_TO_SWEEPS_MS) return stalled(message, 'FailedParse');
  await context.events.warning(app, 'FailedApply', message);
  return wakeAt(context.retryAt(since, FIRST_RETRY_MS), message);
}
