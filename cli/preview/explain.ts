import { CronExpressionParser } from 'cron-parser';
import * as z from 'zod/mini';
import { createApi } from '../../shared/api/client.ts';
import type { Cluster } from '../../shared/api/cluster.ts';
import { messageOf } from '../../shared/api/errors.ts';
import { defineKind, isSameKind, type KubeObject, type ObjectRef } from '../../shared/api/kind.ts';
import { Event } from '../../shared/protocols/events.ts';
import { ALARM_OF, alarmName, annotatedTime, PingSource, WAKE_AT } from '../../shared/runtime/alarm-format.ts';
import { timestamp } from '../../shared/time/timestamp.ts';
import { type Flags, type Home, type InstalledFunction, listIfServed, openHome, resolveTarget } from '../kit/index.ts';
import { openPreview } from './open.ts';
import { type PlannedPass, planPass } from './pass.ts';
import { Secrets } from './secrets.ts';

export interface Explanation extends PlannedPass {
  object: ObjectRef;
  exists: boolean;
  state: InstalledFunction['state'] | 'not-installed';
  /** Why the function is not ready. */
  problem: string | undefined;
  /** When the alarm that is stored now is due. */
  alarmAt: string | undefined;
  sweepAt: string | undefined;
  /** Absent if only a change to something can bring another pass. */
  nextWake: { by: 'alarm' | 'sweep'; at: string } | undefined;
  /** The newest last. */
  events: RecentEvent[];
}

interface RecentEvent {
  at: string;
  type: string;
  reason: string;
  message: string;
  count: number;
}

interface StoredEvent extends KubeObject, Partial<Omit<RecentEvent, 'at'>> {
  involvedObject: ObjectRef;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { count: number; lastObservedTime: string };
}

const MOST_EVENTS = 10;
const text = z.optional(z.string());
const Ping = defineKind({
  ...PingSource,
  schema: z.object({
    spec: z.object({
      schedule: text,
      timezone: text,
      ceOverrides: z.optional(z.object({ extensions: z.optional(z.object({ function: text })) })),
    }),
  }),
});

export async function explain(target: string, flags: Flags, now: Date): Promise<Explanation> {
  const { source, ref } = await resolveTarget(target, flags);
  const home = openHome(flags);
  const secrets = new Secrets();
  const { preview, installed } = await openPreview(source, flags, home, secrets);
  const { objects, config } = preview.deployment;
  const warnings: string[] = [];
  const orWarn = <T>(what: string, reading: Promise<T>): Promise<T | undefined> =>
    reading.catch((error: unknown) => void warnings.push(`cannot read ${what}: ${messageOf(error)}`));

  // Before the pass, whose Events and alarm are only imagined.
  const object = await createApi({ cluster: objects }).get(source.definition.for.unchecked, ref);
  const events = (await orWarn('its Events', eventsOf(objects, ref))) ?? [];
  const key = { name: alarmName(config.instance, ref), namespace: config.alarmNamespace ?? home.namespace };
  const alarm = (await home.api.discover(PingSource)) && (await orWarn('its alarm', home.api.get(PingSource, key)));
  const sweep = await orWarn('the sweep', nextSweep(home, config.instance, now));
  const pass = await planPass(preview, ref);

  const due = alarm && annotatedTime(alarm, WAKE_AT);
  const [alarmAt, sweepAt] = [due && timestamp(due), sweep && timestamp(sweep)];
  // A sweep passes over an object that is paused or out of scope.
  const isSwept = object !== undefined && pass.outcome !== 'ignored';
  const wakes = [
    ...(alarmAt ? [{ by: 'alarm', at: alarmAt } as const] : []),
    ...(sweepAt && isSwept ? [{ by: 'sweep', at: sweepAt } as const] : []),
  ].sort((a, b) => a.at.localeCompare(b.at));
  return {
    ...pass,
    object: ref,
    warnings: [...pass.warnings, ...warnings],
    exists: object !== undefined,
    state: installed?.state ?? 'not-installed',
    problem: installed?.problem,
    alarmAt,
    sweepAt,
    nextWake: installed && wakes[0],
    events: events.map((event) => ({ ...event, message: secrets.mask(event.message) })),
  };
}

async function eventsOf(cluster: Cluster, ref: ObjectRef): Promise<RecentEvent[]> {
  const fieldSelector = `involvedObject.kind=${ref.kind},involvedObject.name=${ref.name.replace(/[\\,=]/g, '\\$&')}`;
  const request = {
    verb: 'list',
    kind: Event,
    namespace: ref.namespace ?? 'default',
    query: { fieldSelector },
  } as const;
  const { items } = (await cluster.request(request)) as { items: StoredEvent[] };
  return items
    .filter(({ involvedObject }) => !involvedObject.apiVersion || isSameKind(involvedObject, ref))
    .map(({ metadata, lastTimestamp, eventTime, series, type = 'Normal', reason = '', message = '', count = 1 }) => ({
      at: timestamp(new Date(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp)),
      ...{ type, reason, message },
      count: series?.count ?? count,
    }))
    .sort((a, b) => a.at.localeCompare(b.at))
    .slice(-MOST_EVENTS);
}

async function nextSweep(home: Home, instance: string, now: Date): Promise<Date | undefined> {
  const times = (await listIfServed(home, Ping, {}))
    .filter(({ metadata, spec }) => !metadata.labels?.[ALARM_OF] && spec.ceOverrides?.extensions?.function === instance)
    .map(({ spec: { schedule = '* * * * *', timezone } }) =>
      CronExpressionParser.parse(schedule, { currentDate: now, tz: timezone || 'UTC' })
        .next()
        .getTime(),
    );
  return times.length > 0 ? new Date(Math.min(...times)) : undefined;
}
