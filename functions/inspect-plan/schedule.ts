import { type Cron, InvalidCron, parseCron, timestamp } from 'zeroloop';
import type { Plan, PlanStatus } from './kinds.ts';

export interface Timing {
  /** The time that a run due now stands for. */
  slot?: Date | undefined;
  /** For the status: cron plans only. */
  nextScheduleTime?: string | undefined;
  /** When a run will next be due. */
  wake?: Date | undefined;
  /** What the user must mend. */
  problem?: string;
}

/** A plan is handed over by suspending it for KubeEye's own controller and telling us to ignore that. */
export function isSuspended({ metadata, spec }: Plan): boolean {
  return spec?.suspend === true && metadata.annotations?.['zeroloop.dev/ignore-suspend'] !== 'true';
}

/** Decides from its arguments alone. It is asynchronous only because the cron library is loaded on first use. */
export async function timingOf(plan: Plan, status: PlanStatus, now: Date, zone: string): Promise<Timing> {
  const { one, schedule } = plan.spec ?? {};
  const created = new Date(plan.metadata.creationTimestamp);
  if (one === undefined && schedule !== undefined) {
    try {
      return cronTiming(await parseCron(schedule, zone), status, created, now);
    } catch (error) {
      if (error instanceof InvalidCron) return { problem: `spec.schedule: ${error.message}` };
      throw error;
    }
  }
  if (status.lastTaskName?.trim()) return {};
  if (one === undefined) return { slot: created };
  const at = new Date(one);
  return at > now ? { wake: at } : { slot: later(at, created) };
}

function cronTiming(cron: Cron, status: PlanStatus, created: Date, now: Date): Timing {
  const last = status.lastScheduleTime ? new Date(status.lastScheduleTime) : undefined;
  const firing = cron.latest(now, last ?? created);
  // The stored next time is a floor, so that an edited schedule does not apply backwards.
  const isDue = firing && status.nextScheduleTime && firing >= new Date(status.nextScheduleTime);
  const slot = last ? (isDue ? firing : undefined) : (firing ?? created);

  // The latest run is ahead of `now` when an instance with a faster clock made it.
  const origin = slot ?? last ?? created;
  const next = cron.next(later(now, origin), origin);
  if (!next) return { problem: 'spec.schedule: it never fires; no such date comes in the next five years' };
  return { slot, nextScheduleTime: timestamp(next), wake: next };
}

function later(a: Date, b: Date): Date {
  return a > b ? a : b;
}
