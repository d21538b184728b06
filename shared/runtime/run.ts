import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, createApi, type Write } from '../api/client.ts';
import type { Cluster } from '../api/cluster.ts';
import { ApiError } from '../api/errors.ts';
import type { ObjectRef } from '../api/kind.ts';
import type { ClusterAccess, Context, FunctionDefinition } from '../function.ts';
import { StartAgain } from '../outcome.ts';
import { eventRecorder } from '../protocols/events.ts';
import type { OtherCluster, Setting } from '../setup.ts';
import type { AlarmStore } from './alarms.ts';
import type { Config } from './config.ts';

/** What a process keeps between requests. */
export interface Deployment {
  definition: FunctionDefinition;
  config: Config;
  objects: Cluster;
  others: Map<OtherCluster, Cluster>;
  connect(access: ClusterAccess): Cluster;
  /** Where alarms live. Absent when they have nowhere to ring. */
  alarms: { cluster: Cluster; namespace: string } | undefined;
  /** Reviews senders' tokens. Absent when neither that nor alarms need it. */
  home?: Cluster | undefined;
}

/** How a run ended. */
export interface Verdict {
  outcome: 'done' | 'waiting' | 'stalled' | 'gone' | 'ignored' | 'fanned-out';
  reason?: string | undefined;
  wakeAt?: string;
  /** For `fanned-out`: how many objects. */
  count?: number;
}

/** What a run did, whether or not it ended well. */
export interface Trace {
  object?: ObjectRef | undefined;
  writes: Write[];
  /** Those of the runs that it fanned out to in this process, which log their own. */
  delegatedWrites: Write[];
  warnings: Set<string>;
}

/** A stretch of work under one deadline. */
export interface Run extends Omit<Deployment, 'objects' | 'others' | 'connect' | 'alarms' | 'home'> {
  api: Client;
  alarms: AlarmStore | undefined;
  /** A context whose `now` is this moment. */
  context(): Context;
}

export const MOST_ROUNDS = 5;

/** Once `work` has ended or the deadline has passed, nothing that it left running can reach a cluster. */
export async function withDeadline<T>(
  deployment: Deployment,
  trace: Trace,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const { deadlineMs } = deployment.config;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`the run reached its deadline of ${deadlineMs / 1000}s`)), deadlineMs);
  });
  try {
    return await Promise.race([work(startRun(deployment, trace, stop.signal)), expiry]);
  } finally {
    clearTimeout(timer);
    stop.abort('the run has ended');
  }
}

/** Whether someone else got there first, so that a fresh read may do better. */
export function isLostRace(error: unknown): boolean {
  return error instanceof StartAgain || (error instanceof ApiError && error.isConflict);
}

/** Starts `round` again whenever it loses a race, and rethrows the last loss. */
export async function untilRaceIsWon<T>(round: () => Promise<T>): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await round();
    } catch (error) {
      if (!isLostRace(error) || count === MOST_ROUNDS) throw error;
      // Instances that collided should not collide again.
      if (error instanceof ApiError) await sleep(Math.random() * 10 * count * count);
    }
  }
}

export function backOff(now: Date, since: Date, firstDelayMs: number, { sweepPeriodMs }: Config): Date {
  const age = now.getTime() - since.getTime() || 0;
  return new Date(now.getTime() + Math.min(Math.max(age, firstDelayMs), sweepPeriodMs));
}

function startRun(deployment: Deployment, trace: Trace, signal: AbortSignal): Run {
  const { definition, config, objects, others, alarms } = deployment;
  const deadline = new Date(Date.now() + config.deadlineMs);
  const open = (cluster: Cluster): Client =>
    createApi({ cluster, signal, deadline, onWrite: (write) => trace.writes.push(write) });
  const api = open(objects);
  const warn = (message: string): void => void trace.warnings.add(message);
  const { alarmSink: sink, instance, timezone, deadlineMs, namespaces } = config;
  return {
    definition,
    config,
    api,
    alarms: alarms && sink && { api: open(alarms.cluster), namespace: alarms.namespace, instance, sink },
    context(): Context {
      const now = new Date();
      return {
        api,
        now,
        clock: () => new Date(),
        deadline,
        settings: { timezone, deadlineMs, namespaces },
        setting: <T>(setting: Setting<T>): T => declared(config.own, setting) as T,
        cluster: (cluster) => open(declared(others, cluster)),
        connect: (access) => open(deployment.connect(access)),
        events: eventRecorder(api, definition.reportsAs ?? definition.name, warn),
        retryAt: (since, firstDelayMs) => backOff(now, since, firstDelayMs, config),
        warn,
      };
    },
  };
}

function declared<K extends { variable: string }, V>(values: Map<K, V>, key: K): V {
  if (!values.has(key)) throw new Error(`${key.variable} is missing from the function's declaration`);
  return values.get(key) as V;
}
