import { createHash, randomUUID } from 'node:crypto';
import type { Api } from '../api/api.ts';
import { ApiError, messageOf } from '../api/errors.ts';
import { defineKind, type Kind, type KubeObject } from '../api/kind.ts';
import type { EventRecorder } from '../function.ts';
import { timestamp } from '../time/timestamp.ts';

export const Event: Kind = defineKind({ apiVersion: 'v1', kind: 'Event', plural: 'events', namespaced: true });

const LONGEST_MESSAGE = 1024;

/**
 * A Warning is named after its object, reason and message, so every pass and instance arrives at the same Event.
 * The API server expires it (after an hour by default), and the next pass records it again if the problem stands.
 */
export function eventRecorder(api: Api, component: string, warn: (message: string) => void): EventRecorder {
  async function record(type: string, object: KubeObject, reason: string, message: string): Promise<void> {
    const { apiVersion, kind } = object;
    const { name, namespace, uid } = object.metadata;
    const isStanding = type === 'Warning';
    const identity = isStanding ? JSON.stringify([uid, reason, message]) : randomUUID();
    const digest = createHash('sha256').update(identity).digest('hex').slice(0, 16);
    const metadata = {
      name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${digest}`,
      namespace: namespace ?? 'default',
    };
    const now = timestamp(new Date());
    try {
      if (isStanding && (await api.get(Event, metadata))) return;
      await api.create(Event, {
        metadata,
        involvedObject: { apiVersion, kind, namespace, name, uid },
        type,
        reason,
        message: message.slice(0, LONGEST_MESSAGE),
        source: { component },
        reportingComponent: component,
        firstTimestamp: now,
        lastTimestamp: now,
        count: 1,
      });
    } catch (error) {
      if (error instanceof ApiError && error.reason === 'AlreadyExists') return;
      // Redelivery would find the problem again, but not the transition; and a refusal would only be repeated.
      if (isStanding && (!(error instanceof ApiError) || error.isTransient)) throw error;
      warn(`could not record the Event ${reason}: ${messageOf(error)}`);
    }
  }
  return {
    normal: (object, reason, message) => record('Normal', object, reason, message),
    warning: (object, reason, message) => record('Warning', object, reason, message),
  };
}
