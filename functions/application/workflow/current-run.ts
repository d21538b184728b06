import type { Parsed } from '../parse.ts';
import type { Pass } from '../pass.ts';
import { notMet, passedUpTo, saveStatus, statusOf } from '../status.ts';
import type { RevisionInUse } from '../tracking/revisions.ts';
import { NOT_YET } from '../verdict.ts';
import { restartTimeOf } from './restart.ts';
import { newRun, type WorkflowStatus } from './run.ts';
import { needsNoTracker } from './trackerless.ts';

/**
 * The stored run, or a new one if that is due.
 *
 * A generation without a tracker has applied nothing, even if its spec is back to that of the finished run. The new run
 * is stored before the tracker is made: an empty tracker beside a run that had succeeded would have everything collected.
 */
export async function currentRun(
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
