import { realCrds } from '../../cli/cluster/index.ts';
import { ApiServerSource, Broker, Service, Trigger } from '../../cli/doctor/kinds.ts';
import { PingSource } from '../../shared/runtime/alarm-format.ts';

export const namespace = 'zeroloop';
const KNATIVE_KINDS = [Service, Trigger, ApiServerSource, Broker];

export function knativeCrds() {
  const standIns = KNATIVE_KINDS.map(({ apiVersion, kind, plural }) => {
    const [group, name] = apiVersion.split('/');
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name, served: true, storage: true, subresources: { status: {} }, schema }];
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
    };
  });
  return process.env.ZEROLOOP_TEST_CRDS ? realCrds(standIns.map(({ metadata }) => metadata.name)) : standIns;
}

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

export function alarm(instance, name, due) {
  return {
    apiVersion: PingSource.apiVersion,
    kind: PingSource.kind,
    metadata: {
      name,
      namespace,
      labels: { 'zeroloop.dev/alarm': instance },
      annotations: { 'zeroloop.dev/wake-at': due.toISOString() },
    },
    spec: { schedule: '0 0 1 1 *', sink: { uri: 'http://127.0.0.1:1' } },
  };
}
