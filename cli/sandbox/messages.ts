import type { ObjectRef } from '../../shared/api/kind.ts';
import { type EventMessage, toMessage } from '../../shared/source/message.ts';

export function reconcileMessage(object: ObjectRef, moreHeaders: Record<string, string> = {}): EventMessage {
  const attributes = { type: 'dev.zeroloop.reconcile', source: 'sandbox', datacontenttype: 'application/json' };
  const { headers, body } = toMessage(attributes, JSON.stringify(object));
  return { headers: { ...headers, ...moreHeaders }, body };
}

export function sweepMessage(instance: string): EventMessage {
  return toMessage({ type: 'dev.zeroloop.sweep', source: 'sandbox', function: instance }, '');
}
