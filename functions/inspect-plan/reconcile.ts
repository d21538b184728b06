import {
  type Api,
  ApiError,
  type Context,
  createChild,
  done,
  type Outcome,
  stalled,
  trimChildren,
  wakeAt,
} from 'zeroloop';
import { InspectPlan, InspectTask, LONGEST_LABEL, PLAN_LABEL, type Plan, type PlanStatus, type Task } from './kinds.ts';
import { observe, openClaims, statusPatch, withClaim } from './ledger.ts';
import { linkRules } from './rules.ts';
import { isSuspended, timingOf } from './schedule.ts';
import { isTaskOf, newTask, surplusOf, taskName } from './tasks.ts';

const CREATE_RETRY_MS = 60_000;
const RETRY_MS = 5_000;

interface Pass {
  /** As last read or written. */
  plan: Plan;
  /** As it should be, saved or not. */
  status: PlanStatus;
  tasks: Task[];
  wakes: { at: Date; reason: string }[];
}

export async function reconcile(read: Plan, context: Context): Promise<Outcome> {
  const { plan, failure } = await linkRules(read, context);
  if (failure) context.warn(failure);
  const { name } = plan.metadata;
  if (name.length > LONGEST_LABEL) {
    return stalled(`metadata.name: over ${LONGEST_LABEL} characters, too long for its tasks' label`, 'InvalidPlan');
  }

  const labelled = await context.api.list(InspectTask, { labels: { [PLAN_LABEL]: name } });
  const tasks = labelled.filter((task) => isTaskOf(plan, task));
  const pass: Pass = { plan, status: observe(plan.status ?? {}, tasks), tasks, wakes: [] };
  // An alarm, not a 503: a pass that throws would set none for the next run either.
  if (failure) pass.wakes.push({ at: context.retryAt(lastWrite(read), RETRY_MS), reason: failure });

  const problem = isSuspended(plan) ? undefined : await runWhatIsDue(pass, context);
  await save(pass, context.api);
  await trim(pass, context);

  const [first] = pass.wakes.sort((a, b) => a.at.getTime() - b.at.getTime());
  if (problem) return stalled(problem, 'InvalidSchedule', first?.at);
  return first ? wakeAt(first.at, first.reason) : done(isSuspended(plan) ? 'suspended' : undefined);
}

/** Returns what is wrong with the schedule, if anything. */
async function runWhatIsDue(pass: Pass, context: Context): Promise<string | undefined> {
  for (const name of openClaims(pass.status)) {
    if (!(await createTask(pass, context, name))) return undefined;
  }

  const { now, settings, api } = context;
  const { slot, nextScheduleTime, wake, problem } = await timingOf(pass.plan, pass.status, now, settings.timezone);
  pass.status = { ...pass.status, nextScheduleTime };
  if (wake) pass.wakes.push({ at: wake, reason: 'next run' });
  if (slot) {
    const name = await freeName(pass, api, slot);
    pass.status = withClaim(pass.status, name, slot);
    await createTask(pass, context, name, () => save(pass, api));
  }
  return problem;
}

async function freeName({ plan, status }: Pass, api: Api, slot: Date): Promise<string> {
  const recorded = new Set(status.TaskNames?.map(({ name }) => name));
  for (let attempt = 1; ; attempt++) {
    const name = taskName(plan.metadata.name, slot, attempt);
    if (!recorded.has(name) && !(await api.get(InspectTask.unchecked, { name }))) return name;
  }
}

/** Without `claim`, finishes a claim that was found open. Returns whether the task now exists. */
async function createTask(pass: Pass, context: Context, name: string, claim?: () => Promise<Plan>): Promise<boolean> {
  const { parent, refusal } = await createChild(context, {
    parentKind: InspectPlan,
    parent: pass.plan,
    kind: InspectTask,
    child: newTask(pass.plan, name),
    claim,
    confirm(_plan, task) {
      pass.status = observe(pass.status, [...pass.tasks, task]);
      if (isTaskOf(pass.plan, task)) pass.tasks.push(task);
      return save(pass, context.api);
    },
  });
  if (refusal === undefined) return true;

  const reason = `cannot create InspectTask ${name}: ${refusal}`;
  await context.events.warning(parent, 'FailedCreate', reason);
  pass.wakes.push({ at: context.retryAt(lastWrite(parent, 'status'), CREATE_RETRY_MS), reason });
  return false;
}

/** An entry is dropped only after its task has gone, or the task would be adopted as a new run. */
async function trim(pass: Pass, context: Context): Promise<void> {
  const { old, later } = surplusOf(pass.plan, pass.status, pass.tasks, context.now);
  for (const task of old) {
    try {
      const { retryAt } = await trimChildren(context, InspectTask, [task]);
      if (retryAt) later.push(retryAt);
      else pass.tasks = pass.tasks.filter((other) => other !== task);
    } catch (error) {
      // A task that cannot be deleted must cost neither the others' trimming nor the next run's alarm.
      if (!(error instanceof ApiError) || error.isConflict) throw error;
      if (error.isTransient) later.push(context.retryAt(lastWrite(pass.plan, 'status'), RETRY_MS));
      context.warn(`cannot delete InspectTask ${task.metadata.name}: ${error.message}`);
    }
  }
  for (const at of later) pass.wakes.push({ at, reason: 'an old task is to be trimmed' });
  pass.status = observe(pass.status, pass.tasks);
  await save(pass, context.api);
}

async function save(pass: Pass, api: Api): Promise<Plan> {
  pass.plan = await api.patchStatus(InspectPlan, pass.plan, statusPatch(pass.status));
  return pass.plan;
}

/** Stands in for a problem's start, since the CRD's status has no place to record one. */
function lastWrite({ metadata }: Plan, subresource?: 'status'): Date {
  const writes = (metadata.managedFields ?? []).filter((entry) => entry.subresource === subresource);
  const times = writes.map(({ time }) => Date.parse(String(time)) || 0);
  return new Date(Math.max(Date.parse(metadata.creationTimestamp), ...times));
}
