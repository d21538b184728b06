// How an alarm is stored. Every later release must be able to read what this writes.
import { createHash } from 'node:crypto';
import { isRecord } from '../api/json.ts';
import { defineKind, groupOf, type Kind, type KubeObject, keyText, type ObjectRef } from '../api/kind.ts';
import { timestamp } from '../time/timestamp.ts';

export const PingSource: Kind = defineKind({
  apiVersion: 'sources.knative.dev/v1',
  kind: 'PingSource',
  plural: 'pingsources',
  namespaced: true,
});

/** Label: the instance that set the alarm. */
export const ALARM_OF = 'zeroloop.dev/alarm';
/** Annotation: when it is due. A cron expression has no year. */
export const WAKE_AT = 'zeroloop.dev/wake-at';
/** Annotation: since when passes have kept failing, or running out of rounds. */
export const RETRYING_SINCE = 'zeroloop.dev/retrying-since';

export type AlarmSink = (
  | { uri: string }
  | { ref: { apiVersion: string; kind: string; name: string; namespace?: string } }
) & {
  /** Knative sends a token only to a sink that has one. */
  audience?: string;
};

/** Knative needs a moment to arm a PingSource, and never makes up a time that passed meanwhile. */
const SHORTEST_LEAD_MS = 2000;
/** Further ahead, the schedule could match a year early. */
const LONGEST_LEAD_MS = 300 * 24 * 3600 * 1000;

export function alarmName(instance: string, object: ObjectRef): string {
  const identity = JSON.stringify([instance, groupOf(object.apiVersion), object.kind, keyText(object)]);
  const readable = `${instance}-${object.name}`.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return `${readable.slice(0, 46).replace(/-$/, '')}-${createHash('sha256').update(identity).digest('hex').slice(0, 16)}`;
}

/** The whole second at which to ring, for a wake-up that is wanted at `wanted`. */
export function aim(wanted: Date, now: Date): Date {
  const lead = Math.min(Math.max(wanted.getTime() - now.getTime(), SHORTEST_LEAD_MS), LONGEST_LEAD_MS);
  return new Date(Math.ceil((now.getTime() + lead) / 1000) * 1000);
}

/** First fires at `at`, then repeats, so that a ring which is lost is made up. */
export function alarmSchedule(at: Date): string {
  return `${at.getUTCSeconds()} ${at.getUTCMinutes()}-59 ${at.getUTCHours()}-23 ${at.getUTCDate()}-31 ${at.getUTCMonth() + 1} *`;
}

export function alarmSpec(instance: string, object: ObjectRef, at: Date, sink: AlarmSink): Record<string, unknown> {
  return {
    schedule: alarmSchedule(at),
    timezone: 'UTC',
    contentType: 'application/json',
    data: JSON.stringify(object),
    ceOverrides: { extensions: { function: instance, wakeat: timestamp(at) } },
    sink,
  };
}

export function annotatedTime(alarm: KubeObject, annotation: string): Date | undefined {
  const time = new Date(alarm.metadata.annotations?.[annotation] ?? Number.NaN);
  return Number.isNaN(time.getTime()) ? undefined : time;
}

/** The object that an alarm wakes, unless someone has spoilt its data. */
export function alarmTarget({ spec }: KubeObject): ObjectRef | undefined {
  try {
    const { apiVersion, kind, namespace, name } = JSON.parse(isRecord(spec) ? String(spec.data) : '');
    const isRef = [apiVersion, kind, name, namespace ?? ''].every((field) => typeof field === 'string');
    return isRef ? { apiVersion, kind, namespace, name } : undefined;
  } catch {
    return undefined;
  }
}
