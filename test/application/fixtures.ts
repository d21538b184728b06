// Small definitions of our own, and helpers for tests that run the built function.
import { fileURLToPath } from 'node:url';
import { startCluster } from '../../cli/testing/index.ts';
import definition from '../../functions/application/index.ts';
import { Application } from '../../functions/application/kinds.ts';
import { defineKind } from '../../shared/index.ts';

export const application = {
  definition,
  entry: fileURLToPath(new URL('../../functions/application/index.ts', import.meta.url)),
};

export const ConfigMap = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });
export const Deployment = defineKind({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  plural: 'deployments',
  namespaced: true,
});

export function define(kind, name, template, spec = {}, namespace = 'vela-system') {
  return {
    apiVersion: 'core.oam.dev/v1beta1',
    kind: `${kind}Definition`,
    metadata: { name, namespace },
    spec: {
      ...(kind === 'Component' && { workload: { type: 'autodetects.core.oam.dev' } }),
      schematic: { cue: { template } },
      ...spec,
    },
  };
}

const marker = (suffix, data) => `
outputs: ${suffix}: {
  apiVersion: "v1"
  kind: "ConfigMap"
  metadata: name: context.name + "-${suffix}"
  data: ${data}
}`;

export const DEFINITIONS = [
  // A ConfigMap, healthy once it exists.
  define(
    'Component',
    'note',
    `
output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}
parameter: text: *"hello" | string`,
  ),
  // A Deployment, healthy after `markReady`.
  define(
    'Component',
    'server',
    `
output: {
  apiVersion: "apps/v1"
  kind: "Deployment"
  spec: {
    replicas: *1 | int
    selector: matchLabels: app: context.name
    template: {
      metadata: labels: app: context.name
      spec: containers: [{name: "main", image: parameter.image}]
    }
  }
}
parameter: image: *"example.com/server:1" | string`,
    {
      workload: { definition: { apiVersion: 'apps/v1', kind: 'Deployment' } },
      status: {
        healthPolicy: 'isHealth: (*context.output.status.readyReplicas | 0) == context.output.spec.replicas',
        customStatus: 'message: "ready: \\(*context.output.status.readyReplicas | 0)"',
      },
    },
  ),
  define('Trait', 'copies', 'patch: spec: replicas: parameter.count\nparameter: count: int'),
  // The ConfigMap <component>-before, healthy once it has the label `open`.
  define('Trait', 'before', marker('before', '{}'), {
    stage: 'PreDispatch',
    status: { healthPolicy: 'isHealth: context.outputs.before.metadata.labels.open != _|_' },
  }),
  // The ConfigMap <component>-after, which needs the workload's live status.
  define('Trait', 'after', marker('after', 'ready: "\\(context.output.status.readyReplicas)"'), {
    stage: 'PostDispatch',
  }),
  define(
    'Policy',
    'memo',
    'output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}\nparameter: text: string',
  ),
];

export const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

export function app(name, spec, metadata = {}) {
  return {
    apiVersion: 'core.oam.dev/v1beta1',
    kind: 'Application',
    metadata: { name, namespace: 'default', ...metadata },
    spec,
  };
}

/** A cluster with the function's CRDs and rights, and `DEFINITIONS`. */
export async function startWorld(options = {}) {
  const cluster = await startCluster({ functions: [application], ...options });
  for (const object of [namespace('vela-system'), ...DEFINITIONS]) await cluster.apply(object);
  return cluster;
}

export const keyOf = (name, inNamespace = 'default') => ({ name, namespace: inNamespace });

export const readApp = (cluster, name) => cluster.api.get(Application.unchecked, keyOf(name));

export const conditionOf = (object, type) => object.status.conditions.find((condition) => condition.type === type);

/** Reconciles until a pass writes nothing, and gives that pass's result. */
export async function settle(fn, name) {
  for (let pass = 0; pass < 8; pass++) {
    const { status, body } = await fn.reconcile(keyOf(name));
    if (status !== 200) throw new Error(`${name} answered ${status}: ${JSON.stringify(body)}`);
    if (body.writes.length === 0) return body;
  }
  throw new Error(`${name} writes on every pass`);
}

/** No pods run, so this reports for them. */
export async function markReady(cluster, name, ready = 1, inNamespace = 'default') {
  const status = JSON.stringify({ status: { replicas: ready, readyReplicas: ready } });
  await cluster.kubectl(
    'patch',
    'deployment',
    name,
    '-n',
    inNamespace,
    '--subresource=status',
    '--type=merge',
    '-p',
    status,
  );
}
