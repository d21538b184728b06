import { type Condition, type Context, isRecord, type KubeObject, withConditions } from 'zeroloop';
import type { Applied } from './dispatch/index.ts';
import { steadyMessage } from './errors.ts';
import { Application } from './kinds.ts';
import type { Revision, ServiceHealth } from './model.ts';
import type { WorkflowStatus } from './workflow/run.ts';

export interface Status {
  /** The phase. */
  status?: string | undefined;
  observedGeneration?: number | undefined;
  conditions?: Condition[] | undefined;
  latestRevision?: Revision | undefined;
  workflow?: WorkflowStatus | undefined;
  /** A restart that was asked for once, and is not yet carried out. `null` removes it. */
  workflowRestartScheduledAt?: string | null | undefined;
  services?: ServiceHealth[] | undefined;
  appliedResources?: Applied[] | undefined;
}

/** In the order of a pass. */
const STAGES = ['Parsed', 'Revision', 'Policy', 'Render', 'Workflow'] as const;
const SHOWN_ONLY_WHILE_FALSE = ['Synced', 'StateKeep'];

export type PassStage = (typeof STAGES)[number];

export function statusOf(app: KubeObject): Status {
  return isRecord(app.status) ? app.status : {};
}

export function conditionOf(app: KubeObject, type: string): Condition | undefined {
  return statusOf(app).conditions?.find((condition) => condition.type === type);
}

/** Since when that condition has been as it is: the age of a problem. */
export function sinceOf(app: KubeObject, type: string, now: Date): Date {
  return new Date(conditionOf(app, type)?.lastTransitionTime ?? now);
}

export const READY: Condition = { type: 'Ready', status: 'True', reason: 'ReconcileSuccess' };

export function notMet(type: string, message: string, reason: string = 'ReconcileError'): Condition {
  return { type, status: 'False', reason, message };
}

/** Every stage before `stage` went well. Without one, all did. */
export function passedUpTo(stage?: PassStage): Condition[] {
  const passed = STAGES.slice(0, stage && STAGES.indexOf(stage));
  return passed.map((type) => ({ type, status: 'True', reason: 'Available' }));
}

export function stoppedAt(stage: PassStage, message: string, reason?: string): Condition[] {
  return [...passedUpTo(stage), notMet(stage, message, reason), notMet('Ready', message, reason)];
}

/**
 * Writes the given fields if they differ, and only if `app` is still current. A problem of ours that is not among
 * `conditions` is over.
 */
export async function saveStatus<T extends KubeObject>(
  app: T,
  { conditions = [], workflow, ...changes }: Status,
  { api, now }: Context,
): Promise<T> {
  const old = statusOf(app);
  const isOver = ({ type, status }: Condition): boolean =>
    [...STAGES, ...SHOWN_ONLY_WHILE_FALSE].includes(type) &&
    status !== 'True' &&
    !conditions.some((wanted) => wanted.type === type);
  const isSameSpec = old.observedGeneration === app.metadata.generation;
  const steady = conditions.map((condition) => {
    const before = isSameSpec ? conditionOf(app, condition.type)?.message : undefined;
    return { ...condition, message: condition.message && steadyMessage(before, condition.message) };
  });
  const kept = old.conditions?.filter((condition) => !isOver(condition));
  const status = {
    ...changes,
    observedGeneration: app.metadata.generation,
    conditions: withConditions(kept, steady, now),
    // A merge patch would keep the previous run's fields.
    workflow: workflow && { ...nullsFor(old.workflow), ...withoutUndefined(workflow) },
  };
  const written = await api.patchStatus(Application.unchecked, app, withoutUndefined(status));
  return { ...app, ...written };
}

function nullsFor(value: object | undefined): Record<string, null> {
  return Object.fromEntries(Object.keys(value ?? {}).map((field) => [field, null]));
}

function withoutUndefined(value: object): object {
  return JSON.parse(JSON.stringify(value));
}
