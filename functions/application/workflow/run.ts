// One run of a workflow, as `status.workflow` holds it.
import { type KubeObject, timestamp } from 'zeroloop';
import type { StepStatus } from './progress.ts';
import type { Workflow } from './step.ts';

export interface ContextBackend {
  apiVersion?: string | undefined;
  kind?: string | undefined;
  name?: string | undefined;
  namespace?: string | undefined;
  uid?: string | undefined;
}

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
  /** The ConfigMap with its values. */
  contextBackend?: ContextBackend | undefined;
  steps?: StepStatus[] | undefined;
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

/** Tells a run from other runs and Applications. */
export function runIdOf({ metadata }: KubeObject, { appRevision, startTime }: WorkflowStatus): string {
  return `${metadata.uid}/${appRevision}/${startTime}`;
}

/** A run that was reopened keeps its old `status` until the next pass. */
export function hasSucceeded({ finished, status }: WorkflowStatus): boolean {
  return finished && status === 'succeeded';
}
