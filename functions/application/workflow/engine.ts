import { createHash } from 'node:crypto';
import { timestamp } from 'zeroloop';
import { rethrowIfLostRace } from '../errors.ts';
import { type Attempt, afterAttempt, isFinished, type StepStatus } from './progress.ts';
import type { PlannedStep, StepResult, Workflow } from './step.ts';

export interface WorkflowStatus {
  appRevision?: string | undefined;
  mode: string;
  status?: string | undefined;
  message?: string | undefined;
  suspend: boolean;
  terminated: boolean;
  finished: boolean;
  startTime?: string | undefined;
  endTime?: string | undefined;
  steps?: StepStatus[] | undefined;
}

export interface Runner {
  /** Tells this run's steps from those of other runs and Applications. */
  runId: string;
  now: Date;
  hasTime(): boolean;
  run(step: PlannedStep): Promise<StepResult>;
}

export function newRun({ mode }: Workflow, appRevision: string, now: Date): WorkflowStatus {
  return {
    appRevision,
    mode: `${mode.steps}-${mode.subSteps}`,
    status: 'executing',
    suspend: false,
    terminated: false,
    finished: false,
    startTime: timestamp(now),
  };
}

/** Tries each step that is ready once, in waves, and gives the run as it then stands. */
export async function advance(
  workflow: Workflow,
  run: WorkflowStatus,
  runner: Runner,
): Promise<{ run: WorkflowStatus; isCutShort: boolean }> {
  if (run.finished) return { run, isCutShort: false };
  // The `vela` command sets these two.
  if (run.terminated) return { run: finish(run, 'terminated', runner.now), isCutShort: false };
  if (run.suspend) return { run: { ...run, status: 'suspending' }, isCutShort: false };

  const statuses = new Map((run.steps ?? []).map((status) => [status.name, status]));
  const statusOf = ({ name, type }: PlannedStep): StepStatus =>
    statuses.get(name) ?? { id: stepId(runner.runId, name), name, type };
  const blockersOf = (step: PlannedStep): string[] =>
    step.after.filter((name) => statuses.get(name)?.phase !== 'succeeded');
  const unfinished = (): PlannedStep[] => workflow.steps.filter((step) => !isFinished(statusOf(step)));
  const tried = new Set<PlannedStep>();
  const ready = (): PlannedStep[] => unfinished().filter((step) => !tried.has(step) && blockersOf(step).length === 0);

  for (let wave = ready(); wave.length > 0 && (tried.size === 0 || runner.hasTime()); wave = ready()) {
    const attempts = await Promise.all(wave.map(async (step) => ({ step, attempt: await attemptOf(step, runner) })));
    for (const { step, attempt } of attempts) {
      if (attempt.state === 'failed') rethrowIfLostRace(attempt.error);
      tried.add(step);
      statuses.set(step.name, afterAttempt(statusOf(step), attempt, runner.now));
    }
  }

  const doomed = (): PlannedStep | undefined =>
    unfinished().find((step) => blockersOf(step).some((name) => isFinished(statuses.get(name) ?? { id: '' })));
  for (let step = doomed(); step; step = doomed()) {
    statuses.set(step.name, { ...statusOf(step), phase: 'skipped', reason: undefined, message: undefined });
  }
  // In order, the steps not yet reached go unlisted, as KubeVela's tools expect.
  for (const step of workflow.mode.steps === 'DAG' ? unfinished() : []) {
    if (blockersOf(step).length === 0) continue;
    const message = `waiting for ${blockersOf(step).join(', ')}`;
    statuses.set(step.name, { ...statusOf(step), phase: 'pending', reason: 'Pending', message });
  }

  const steps = workflow.steps.flatMap(({ name }) => statuses.get(name) ?? []);
  const next = { ...run, status: 'executing', steps };
  if (unfinished().length > 0) return { run: next, isCutShort: ready().length > 0 };
  const hasFailed = steps.some(({ phase }) => phase === 'failed');
  return { run: finish(next, hasFailed ? 'failed' : 'succeeded', runner.now), isCutShort: false };
}

function attemptOf(step: PlannedStep, runner: Runner): Promise<Attempt> {
  return runner.run(step).catch((error: unknown) => ({ state: 'failed', error }));
}

function finish(run: WorkflowStatus, status: string, now: Date): WorkflowStatus {
  return {
    ...run,
    status,
    finished: true,
    suspend: false,
    terminated: status !== 'succeeded',
    endTime: timestamp(now),
  };
}

function stepId(runId: string, name: string): string {
  return createHash('sha256').update(`${runId}/${name}`).digest('hex').slice(0, 10);
}
