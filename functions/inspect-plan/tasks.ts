import { fitName, isChildOf, type NewObject, parseDuration, timestamp } from 'zeroloop';
import { PLAN_LABEL, type Plan, type PlanStatus, PREFIX, type Task } from './kinds.ts';

// KubeEye names Jobs `<task>-<rule type>-<5 characters>`, and those must fit in 63.
const LONGEST_TASK_NAME = 42;
const DEFAULT_TIMEOUT = '10m';
const DEFAULT_TIMEOUT_MS = 600_000;

/** `attempt` counts from 1, and tells apart the names for one minute. */
export function taskName(plan: string, slot: Date, attempt: number): string {
  const minute = timestamp(slot).slice(0, 16).replaceAll('-', '').replace(/[T:]/g, '-');
  return fitName(plan, attempt > 1 ? `-${minute}-${attempt}` : `-${minute}`, LONGEST_TASK_NAME);
}

/** What a task's name has in place of its plan's, which is the plan's own unless that was cut. */
export function stemOf(task: string): string | undefined {
  return /^(.+)-\d{8}-\d\d-\d\d(?:-\d+)?$/.exec(task)?.[1];
}

export function newTask({ metadata, spec = {} }: Plan, name: string): NewObject {
  const hasSchedule = spec.schedule !== undefined;
  return {
    metadata: {
      name,
      labels: { [PLAN_LABEL]: metadata.name },
      annotations: { [`${PREFIX}inspect-type`]: hasSchedule ? 'timing' : 'instant' },
    },
    spec: {
      ...(spec.ruleNames?.length ? { ruleNames: spec.ruleNames } : {}),
      // Given an empty list, KubeEye would inspect no cluster at all.
      ...(spec.clusterName?.length ? { clusterName: spec.clusterName } : {}),
      timeout: spec.timeout || DEFAULT_TIMEOUT,
      inspectPolicy: hasSchedule && spec.one === undefined ? 'cycle' : 'single',
    },
  };
}

export function isTaskOf(plan: Plan, task: Task): boolean {
  const { labels, deletionTimestamp } = task.metadata;
  return labels?.[PLAN_LABEL] === plan.metadata.name && isChildOf(plan, task) && !deletionTimestamp;
}

export function phaseOf({ status = {} }: Task): string {
  if (status.status) return status.status;
  if (!status.endTimestamp) return 'Pending';
  const jobs = status.jobPhase ?? [];
  return jobs.length === 0 || jobs.some(({ phase }) => phase === 'Failed') ? 'Failed' : 'Succeeded';
}

export function oldestFirst(tasks: Task[]): Task[] {
  return tasks.toSorted((a, b) => createdAt(a) - createdAt(b) || (a.metadata.name < b.metadata.name ? -1 : 1));
}

/** The tasks beyond `maxTasks` that may go now, and when each that is still running may follow. */
export function surplusOf(plan: Plan, status: PlanStatus, tasks: Task[], now: Date): { old: Task[]; later: Date[] } {
  const keep = Number(plan.spec?.maxTasks ?? 0);
  const running = new Set(status.TaskNames?.filter((entry) => entry.taskStatus === 'Running').map(({ name }) => name));
  const old: Task[] = [];
  const later: Date[] = [];
  for (const task of keep > 0 ? oldestFirst(tasks).slice(0, -keep) : []) {
    const timesOut = new Date(createdAt(task) + (parseDuration(task.spec?.timeout ?? '') ?? DEFAULT_TIMEOUT_MS));
    if (running.has(task.metadata.name) && timesOut > now) later.push(timesOut);
    else old.push(task);
  }
  return { old, later };
}

function createdAt(task: Task): number {
  return Date.parse(task.metadata.creationTimestamp);
}
