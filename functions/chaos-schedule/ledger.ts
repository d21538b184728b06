// A schedule's status is the ledger of its runs. An entry of `active` without a `uid` is an open claim.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, timestamp } from 'zeroloop';
import { isAborted, isFinished, oldestFirst, slotInName, slotOf } from './engines.ts';
import { ChaosEngine, type Engine, type Note, type Schedule, type Status } from './kinds.ts';

type Entry = NonNullable<Status['active']>[number];

/** The status once it agrees with `engines`, which are all of the schedule's own, and the news in that. */
export function observe(schedule: Schedule, engines: Engine[], now: Date): { status: Status; news: Note[] } {
  let status = schedule.status ?? {};
  const news: Note[] = [];
  const active: Entry[] = [];
  const skipSlotsSoFar = (): void => {
    const until = latestOf(now, dateOf(status.lastScheduleCompletionTime));
    status = { ...status, lastScheduleCompletionTime: timestamp(until) };
  };

  const listed = new Set<Engine>();
  for (const entry of status.active ?? []) {
    const engine = engines.find(({ metadata: { name, uid } }) => name === entry.name && uid === (entry.uid || uid));
    if (!engine && !entry.uid) {
      active.push(entry);
    } else if (!engine) {
      news.push({ reason: 'MissingEngine', message: `ChaosEngine ${entry.name} went missing while active` });
      skipSlotsSoFar();
    } else if (!listed.has(engine)) {
      listed.add(engine);
      if (!entry.uid) {
        status = counted(status, engine);
        news.push({ reason: 'SuccessfulCreate', message: `Created ChaosEngine ${entry.name}` });
      }
      if (isFinished(engine)) {
        const ending = isAborted(engine) ? 'was aborted' : 'has completed';
        news.push({ reason: 'SawCompletedEngine', message: `ChaosEngine ${entry.name} ${ending}` });
        if (isAborted(engine) && schedule.spec?.concurrencyPolicy !== 'Replace') skipSlotsSoFar();
      } else {
        active.push(entry.uid ? entry : entryFor(engine));
      }
    }
  }

  for (const engine of oldestFirst(schedule, engines)) {
    if (!listed.has(engine) && !isFinished(engine)) active.push(entryFor(engine));
    status = adopted(schedule, status, engine);
  }
  // A run that was listed has happened, even if its engine is gone and nothing recorded its slot.
  if (!status.lastScheduleTime && status.active?.some(({ uid }) => uid)) {
    status = { ...status, lastScheduleTime: status.schedule?.startTime ?? timestamp(now) };
  }
  return { status: { ...status, active }, news };
}

/** Records an engine that the ledger has missed: Litmus's, one from before a wipe, or one that landed late. */
function adopted(schedule: Schedule, status: Status, engine: Engine): Status {
  const { name } = engine.metadata;
  const last = dateOf(status.lastScheduleTime);
  if (!last || (slotInName(schedule, name) ?? last) > last) {
    return { ...counted(status, engine), lastScheduleTime: timestamp(slotOf(schedule, engine)) };
  }
  const { withdrawnClaim, lastEngine } = status.zeroloop ?? {};
  return withdrawnClaim?.name === name && lastEngine?.name !== name ? counted(status, engine) : status;
}

function counted(status: Status, { metadata: { name, uid, creationTimestamp } }: Engine): Status {
  return {
    ...withProgress(status, { runInstances: (status.schedule?.runInstances ?? 0) + 1 }),
    zeroloop: { ...status.zeroloop, claimTime: undefined, lastEngine: { name, uid, creationTimestamp } },
  };
}

function entryFor({ apiVersion, kind, metadata: { namespace, name, uid, resourceVersion } }: Engine): Entry {
  return { apiVersion, kind, namespace, name, uid, resourceVersion };
}

export function openClaim(status: Status): string | undefined {
  return status.active?.find(({ uid }) => !uid)?.name;
}

export function withClaim(schedule: Schedule, status: Status, name: string, slot: Date, now: Date): Status {
  const { namespace, creationTimestamp } = schedule.metadata;
  const repeat = schedule.spec?.schedule?.repeat;
  const startTime = timestamp(repeat ? new Date(repeat.timeRange?.startTime ?? creationTimestamp) : now);
  const { apiVersion, kind } = ChaosEngine;
  return {
    ...withProgress(status, { status: 'running', startTime }),
    lastScheduleTime: timestamp(slot),
    active: [...(status.active ?? []), { apiVersion, kind, namespace, name }],
    zeroloop: { ...status.zeroloop, claimTime: timestamp(now), withdrawnClaim: undefined },
  };
}

/** A repeating schedule loses the slot. A single run is forgotten, so that it can still happen. */
export function withoutClaim(schedule: Schedule, status: Status, now: Date): Status {
  const name = openClaim(status);
  if (name === undefined) return status;
  const withdrawn: Status = {
    ...status,
    active: status.active?.filter(({ uid }) => uid),
    zeroloop: { ...status.zeroloop, claimTime: undefined, withdrawnClaim: { name, time: timestamp(now) } },
  };
  if (slotInName(schedule, name)) return withdrawn;
  const phase = status.schedule?.status === 'running' ? undefined : status.schedule?.status;
  return { ...withProgress(withdrawn, { status: phase, startTime: undefined }), lastScheduleTime: undefined };
}

export function withProgress(status: Status, changes: NonNullable<Status['schedule']>): Status {
  return { ...status, schedule: { ...status.schedule, ...changes } };
}

/** The merge patch from one to the other, or undefined if there is no difference. An empty list is left out. */
export function difference(before: unknown, after: unknown): unknown {
  if (!isRecord(after)) {
    const value = Array.isArray(after) && after.length === 0 ? undefined : after;
    return isDeepStrictEqual(before, value) ? undefined : (value ?? null);
  }
  const old = isRecord(before) ? before : {};
  const changes = Object.keys({ ...old, ...after })
    .map((key) => [key, difference(old[key], after[key])])
    .filter(([, change]) => change !== undefined);
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

export function dateOf(time: string | undefined): Date | undefined {
  return time ? new Date(time) : undefined;
}

export function latestOf(first: Date, ...others: (Date | undefined)[]): Date {
  return others.reduce<Date>((latest, other) => (other && other > latest ? other : latest), first);
}
