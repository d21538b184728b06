// A needless wake-up is harmless and a lost one is not. So any pass may create an alarm or move it earlier, but only
// a spent one, or a gone object's, may be deleted or moved later: the pass that set it may have seen more than we have.
import type { Client } from '../api/client.ts';
import { ApiError } from '../api/errors.ts';
import type { KubeObject, ObjectRef } from '../api/kind.ts';
import { timestamp } from '../time/timestamp.ts';
import {
  ALARM_OF,
  type AlarmSink,
  aim,
  alarmName,
  alarmSpec,
  alarmTarget,
  annotatedTime,
  PingSource,
  RETRYING_SINCE,
  WAKE_AT,
} from './alarm-format.ts';

export interface AlarmStore {
  api: Client;
  namespace: string;
  instance: string;
  sink: AlarmSink;
}

/** An object's alarm, as judged before the object was read. */
export interface SeenAlarm {
  object: ObjectRef;
  stored: KubeObject | undefined;
  /** Set only while it is not yet spent. */
  pending: { at: Date; inMs: number } | undefined;
}

export interface Wish {
  at: Date | undefined;
  isGone?: boolean;
  retryingSince?: Date;
}

export async function readAlarm({ api, namespace, instance }: AlarmStore, object: ObjectRef): Promise<SeenAlarm> {
  const stored = await api.get(PingSource, { namespace, name: alarmName(instance, object) }).catch(noneIfKindMissing);
  const at = stored && annotatedTime(stored, WAKE_AT);
  const inMs = at ? at.getTime() - Date.now() : 0;
  return { object, stored, pending: at && inMs > 0 ? { at, inMs } : undefined };
}

/**
 * Every write is guarded by what `seen` holds. Returns whether a wake-up was given up, after which the caller must
 * read the object again: another pass may have relied on it.
 */
export async function settleAlarm(store: AlarmStore, seen: SeenAlarm, wish: Wish): Promise<boolean> {
  const { api, namespace, instance, sink } = store;
  const { object, stored, pending } = seen;
  if (stored?.metadata.deletionTimestamp) {
    if (wish.at) throw new Error(`the alarm ${stored.metadata.name} is still being deleted`);
    // The pass that deleted it may have died before looking again.
    return true;
  }
  if (!wish.at) {
    if (!stored || (pending && !wish.isGone)) return false;
    await api.delete(PingSource, stored, { ifUnchanged: true });
    return true;
  }

  const aimed = aim(wish.at, new Date());
  const at = pending && pending.at <= aimed ? pending.at : aimed;
  const labels = { [ALARM_OF]: instance };
  const since = wish.retryingSince && { [RETRYING_SINCE]: timestamp(wish.retryingSince) };
  const annotations = { [WAKE_AT]: timestamp(at), ...since };
  const spec = alarmSpec(instance, object, at, sink);
  if (stored) {
    // With an unchanged time this writes only to mend the alarm, as when the sink has changed.
    await api.patch(PingSource, stored, {
      metadata: { labels, annotations: { [RETRYING_SINCE]: null, ...annotations } },
      spec: { ...spec, sink: { uri: null, ref: null, audience: null, ...sink } },
    });
  } else {
    await api.create(PingSource, {
      metadata: { namespace, name: alarmName(instance, object), labels, annotations },
      spec,
    });
  }
  if (at === aimed && Date.now() >= at.getTime()) {
    // Its first firing was missed, and the next may be as much as a year away.
    throw new Error(`the alarm for ${timestamp(at)} was stored too late to ring`);
  }
  return stored !== undefined && !pending;
}

export async function alarmedObjects({ api, namespace, instance }: AlarmStore): Promise<ObjectRef[]> {
  const objects: ObjectRef[] = [];
  try {
    for await (const alarm of api.each(PingSource, { namespace, labels: { [ALARM_OF]: instance } })) {
      const target = alarmTarget(alarm);
      if (target) objects.push(target);
    }
  } catch (error) {
    noneIfKindMissing(error);
  }
  return objects;
}

/** A cluster without PingSources has no alarms. Setting one there still fails. */
function noneIfKindMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.isKindMissing) return undefined;
  throw error;
}
