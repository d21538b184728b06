import type { Context, Outcome } from 'zeroloop';
import { openClusters } from './clusters/index.ts';
import { openCue } from './cue/index.ts';
import { callDependants, noteAwaited } from './dependants.ts';
import { openDispatcher } from './dispatch/index.ts';
import { isOutage, rethrowIfLostRace } from './errors.ts';
import type { App } from './kinds.ts';
import { LOCAL, type RenderedObject } from './model.ts';
import { parse } from './parse.ts';
import { type Pass, reportError } from './pass.ts';
import { renderPolicies } from './rendering/index.ts';
import { conditionOf, saveStatus, statusOf } from './status.ts';
import { ownTrackers, Trackers } from './tracking/index.ts';
import { resolveRevision } from './tracking/revisions.ts';
import { conclude } from './upkeep.ts';
import { noLaterThan, withDrift } from './verdict.ts';
import { currentRun } from './workflow/current-run.ts';
import { runWorkflow } from './workflow/index.ts';
import { noteRestartRequest, restartTimeOf } from './workflow/restart.ts';
import { hasSucceeded } from './workflow/run.ts';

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
