// The annotation that asks for the workflow to run again.
//
// Metadata and status cannot be written together. So a single request is first noted in the status, then its annotation
// is removed, and only then can the write that starts the run also strike the note. Each is guarded and safe to repeat.
import { type Context, parseDuration, timestamp } from 'zeroloop';
import { type App, Application, RESTART } from '../kinds.ts';
import { ApplicationError } from '../model.ts';
import { statusOf } from '../status.ts';

const SHORTEST_PERIOD_MS = 1000;

/** Gives the Application as it then stands. */
export async function noteRestartRequest(app: App, { api, now }: Context): Promise<App> {
  const text = app.metadata.annotations?.[RESTART];
  if (!text || text === 'false') return app;
  const note = (at: string | null): Promise<App> =>
    api.patchStatus(Application, app, { workflowRestartScheduledAt: at });
  // A period needs no note, and one that KubeVela left would outlive the annotation.
  if (periodOf(app)) return note(null);

  const at = text === 'true' ? now : timeOf(text);
  if (!at) {
    const forms = '"true", a time such as 2030-01-31T09:00:00Z, or a duration of 1s or more';
    throw new ApplicationError(`metadata.annotations[${RESTART}]: must be ${forms}`);
  }
  // A tool that syncs from Git puts the annotation back, with a time that a run has already answered.
  const isAnswered = text !== 'true' && +at <= Date.parse(statusOf(app).workflow?.startTime ?? '');
  const noted = isAnswered ? app : await note(timestamp(at));
  return api.patch(Application, noted, { metadata: { annotations: { [RESTART]: null } } });
}

/** When the next run is to start. A run that is under way is never cut off for it. */
export function restartTimeOf(app: App): Date | undefined {
  const { workflow, workflowRestartScheduledAt } = statusOf(app);
  if (!workflow?.finished) return undefined;
  const period = periodOf(app);
  const time = period ? Date.parse(workflow.endTime ?? '') + period : Date.parse(workflowRestartScheduledAt ?? '');
  return Number.isNaN(time) ? undefined : new Date(time);
}

function periodOf({ metadata }: App): number | undefined {
  const period = parseDuration(metadata.annotations?.[RESTART] ?? '') ?? 0;
  return period >= SHORTEST_PERIOD_MS ? period : undefined;
}

/** In whole seconds, as the status holds it. */
function timeOf(text: string): Date | undefined {
  const [, day] = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/.exec(text) ?? [];
  const time = Date.parse(text);
  // Date.parse takes 30 February for a day in March.
  if (!day || Number.isNaN(time) || !new Date(day).toISOString().startsWith(day)) return undefined;
  return new Date(Math.floor(time / 1000) * 1000);
}
