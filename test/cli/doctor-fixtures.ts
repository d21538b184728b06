import { PingSource } from '../../shared/runtime/alarm-format.ts';
import { KNATIVE_KINDS } from '../knative/crds.ts';

export const namespace = 'zeroloop';

export async function setReady(api, kind, name, ready = { status: 'True' }) {
  const object = await api.get(kind, { name, namespace });
  const conditions = [{ type: 'Ready', ...ready }];
  await api.patchStatus(kind, object, { observedGeneration: object.metadata.generation, conditions });
}

/** Plays Knative's controllers. */
export async function setAllReady(api) {
  for (const kind of [...KNATIVE_KINDS, PingSource]) {
    const objects = await api.list(kind, { namespace });
    await Promise.all(objects.map(({ metadata }) => setReady(api, kind, metadata.name)));
  }
}

export function deployment(name, image, { args = [], replicas = 1 } = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image, args }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'default' },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

export function alarm(instance, name, due, target = undefined) {
  return {
    apiVersion: PingSource.apiVersion,
    kind: PingSource.kind,
    metadata: {
      name,
      namespace,
      labels: { 'zeroloop.dev/alarm': instance },
      annotations: { 'zeroloop.dev/wake-at': due.toISOString() },
    },
    spec: { schedule: '0 0 1 1 *', data: target && JSON.stringify(target), sink: { uri: 'http://127.0.0.1:1' } },
  };
}
