// What knative/ ships, in the forms that the dispatcher runs. Nothing here restates a value of theirs.
import type { FunctionDefinition } from '../../shared/function.ts';
import type { DeliveryPolicy, Verdict } from '../../shared/source/deliver.ts';
import type { EventMessage } from '../../shared/source/message.ts';
import { DEFAULT_NAMESPACE } from '../manifests/manifest.ts';
import { servingOf } from '../manifests/service.ts';
import { DELIVERY } from '../manifests/trigger.ts';
import type { PingSource } from './ping.ts';

const RETRIED = [404, 408, 409, 429];

/** How the Triggers of knative/ deliver. */
export const TRIGGER_POLICY: DeliveryPolicy = {
  waitsMs: exponentialWaits(DELIVERY),
  timeoutMs: millisecondsOf(DELIVERY.timeout),
  judge(status, body): Verdict {
    // A Trigger takes any body for a reply event, and fails the delivery when it is none.
    if (status >= 200 && status < 300) return body ? 'retry' : 'delivered';
    return status >= 500 || RETRIED.includes(status) ? 'retry' : 'drop';
  },
};

/** What a Trigger's filters see. */
export function attributesOf({ headers }: EventMessage): Record<string, string> {
  const attributes = Object.entries(headers).filter(([name]) => name.startsWith('ce-'));
  return Object.fromEntries(attributes.map(([name, value]) => [name.slice('ce-'.length), value]));
}

/** The PingSource of the function's periodic sweep. */
export function sweepOf(definition: FunctionDefinition, instance: string): PingSource {
  const manifests = servingOf(definition, { namespace: DEFAULT_NAMESPACE, image: '' });
  const sweep = manifests.find(({ kind }) => kind === 'PingSource');
  if (!sweep) throw new Error(`${definition.name} is shipped without a periodic sweep`);
  const spec = sweep.spec as PingSource['spec'];
  return { metadata: sweep.metadata, spec: { ...spec, ceOverrides: { extensions: { function: instance } } } };
}

function exponentialWaits(delivery: { retry: number; backoffPolicy: 'exponential'; backoffDelay: string }): number[] {
  return Array.from({ length: delivery.retry }, (_, retry) => millisecondsOf(delivery.backoffDelay) * 2 ** retry);
}

function millisecondsOf(duration: string): number {
  const seconds = /^PT([\d.]+)S$/.exec(duration)?.[1];
  if (!seconds) throw new Error(`the sandbox reads a Trigger's durations in seconds only, not "${duration}"`);
  return Number(seconds) * 1000;
}
