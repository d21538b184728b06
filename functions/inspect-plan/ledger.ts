// A plan's status is the ledger of its runs. An entry of `TaskNames` without a phase is an open claim.
import { timestamp } from 'zeroloop';
import type { PlanStatus, Task } from './kinds.ts';
import { oldestFirst, phaseOf } from './tasks.ts';

const PROGRESS = new Map([
  ['Running', 1],
  ['Succeeded', 2],
  ['Failed', 2],
]);

/** The status once it agrees with `tasks`, which are all of the plan's own. */
export function observe(status: PlanStatus, tasks: Task[]): PlanStatus {
  const recorded = new Map<string, string | undefined>();
  for (const { name, taskStatus } of status.TaskNames ?? []) {
    if (name) recorded.set(name, taskStatus ? forward(recorded.get(name), taskStatus) : recorded.get(name));
  }

  const sorted = oldestFirst(tasks);
  const existing = new Set(tasks.map((task) => task.metadata.name));
  const TaskNames: PlanStatus['TaskNames'] = [
    ...sorted.map((task) => ({
      name: task.metadata.name,
      taskStatus: forward(recorded.get(task.metadata.name), phaseOf(task)),
    })),
    ...[...recorded].filter(([name, phase]) => !phase && !existing.has(name)).map(([name]) => ({ name })),
  ];

  let { lastScheduleTime, lastTaskName } = status;
  const adopted = sorted.findLast((task) => !recorded.has(task.metadata.name))?.metadata;
  if (adopted && (!lastScheduleTime || Date.parse(adopted.creationTimestamp) > Date.parse(lastScheduleTime))) {
    lastScheduleTime = adopted.creationTimestamp;
    lastTaskName = adopted.name;
  }

  const last = TaskNames.find(({ name }) => name === lastTaskName);
  const lastTaskStatus = (last ? last.taskStatus : status.lastTaskStatus) || 'Pending';
  return { ...status, lastScheduleTime, lastTaskName, lastTaskStatus, TaskNames };
}

export function openClaims(status: PlanStatus): string[] {
  return (status.TaskNames ?? []).flatMap(({ name, taskStatus }) => (name && !taskStatus ? [name] : []));
}

export function withClaim(status: PlanStatus, name: string, slot: Date): PlanStatus {
  return {
    ...status,
    lastScheduleTime: timestamp(slot),
    lastTaskName: name,
    lastTaskStatus: 'Pending',
    TaskNames: [...(status.TaskNames ?? []), { name }],
  };
}

/** Holds our fields only: the start and end times are the task controller's. */
export function statusPatch(status: PlanStatus): object {
  return {
    lastScheduleTime: status.lastScheduleTime,
    lastTaskName: status.lastTaskName,
    lastTaskStatus: status.lastTaskStatus,
    nextScheduleTime: status.nextScheduleTime ?? null,
    TaskNames: status.TaskNames?.length ? status.TaskNames : null,
  };
}

/** The task controller marks the plan before the task, so a task may lag behind its entry. */
function forward(recorded: string | undefined, seen: string): string {
  return recorded && (PROGRESS.get(recorded) ?? 0) > (PROGRESS.get(seen) ?? 0) ? recorded : seen;
}
