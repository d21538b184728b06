import { afterAll, beforeAll, expect, test } from 'vitest';
import { ApplicationRevision, ResourceTracker } from '../../functions/application/kinds.ts';
import { app, application, ConfigMap, conditionOf, define, keyOf, readApp, settle, startWorld } from './fixtures.ts';

let cluster;
let fn;
beforeAll(async () => {
  cluster = await startWorld();
  fn = await cluster.run(application);
});
afterAll(() => cluster?.stop());

const note = (name, more = {}) => ({ name, type: 'note', ...more });
const labelled = (kind, name) => cluster.api.list(kind, { labels: { 'app.oam.dev/name': name } });
const remove = (name) => cluster.kubectl('delete', 'application', name, '--wait=false');

async function expectNothingWritten(name) {
  for (const kind of [ConfigMap, ResourceTracker, ApplicationRevision]) expect(await labelled(kind, name)).toEqual([]);
}

async function serve(group, version, kind, scope) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  await cluster.controlPlane.installCrds([
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope, names: { kind, plural }, versions },
    },
  ]);
}

test('every feature that we lack is named by its path, once, before anything is written', async () => {
  await serve('core.oam.dev', 'v1beta1', 'WorkloadDefinition', 'Namespaced');
  await serve('cluster.open-cluster-management.io', 'v1', 'ManagedCluster', 'Cluster');
  const metadata = { name: 'spoke', labels: { region: 'north' } };
  await cluster.apply({ apiVersion: 'cluster.open-cluster-management.io/v1', kind: 'ManagedCluster', metadata });
  for (const definition of [
    define('Workload', 'legacy', 'output: {}'),
    define('Component', 'ref-objects', 'output: {}'),
    define('Policy', 'topology', 'parameter: {}'),
    define('Component', 'chart', 'import "vela/helm"\noutput: helm.#Render'),
    define('Component', 'native', 'import "kube/apps/v1"\noutput: v1.#Deployment'),
    define('Trait', 'fetching', 'processing: output: {}\npatch: {}'),
    define('Trait', 'planned', '', { schematic: { terraform: { configuration: '' } } }),
    define('Policy', 'rewriting', 'output: {}', { scope: 'Application' }),
  ]) {
    await cluster.apply(definition);
  }
  const spec = {
    components: [
      note('scoped', { scopes: { 'healthscopes.core.oam.dev': 'all' } }),
      note('traited', { traits: [{ type: 'fetching' }, { type: 'planned' }] }),
      { name: 'packaged', type: 'chart' },
      { name: 'typed', type: 'native' },
      { name: 'old', type: 'legacy' },
      { name: 'fetched', type: 'ref-objects', properties: { urls: ['https://example.com/objects.yaml'] } },
    ],
    policies: [
      { name: 'envs', type: 'env-binding', properties: {} },
      { name: 'trace', type: 'debug', properties: {} },
      { name: 'rewrite', type: 'rewriting', properties: {} },
      { name: 'north', type: 'topology', properties: { clusterLabelSelector: { region: 'north' } } },
      { name: 'pinned', type: 'topology@v1', properties: {} },
    ],
    workflow: {
      steps: [
        { name: 'first', type: 'notification' },
        { name: 'second', type: 'step-group', subSteps: [{ name: 'inner', type: 'my-own-step' }] },
      ],
    },
  };
  const annotations = {
    'app.oam.dev/service-account-name': 'limited',
    'app.oam.dev/username': 'someone',
    'app.oam.dev/group': 'some',
  };
  const labels = { 'controller.core.oam.dev/scheduled-shard-id': 'east' };
  await cluster.apply(app('lacking', spec, { annotations, labels }));

  const result = await settle(fn, 'lacking');
  expect(result.outcome).toBe('stalled');
  expect(result.wakeAt).toBeUndefined();
  const refused = await readApp(cluster, 'lacking');
  expect(refused.status.status).toBe('rendering');
  for (const type of ['Parsed', 'Ready']) {
    expect(conditionOf(refused, type)).toMatchObject({ status: 'False', reason: 'Unsupported' });
  }
  for (const part of [
    ...Object.keys(annotations).map((key) => `metadata.annotations[${key}]: impersonation`),
    'metadata.labels[controller.core.oam.dev/scheduled-shard-id]: sharding',
    'spec.components[0].scopes',
    'spec.components[1].traits[0].type: fetching (a processing block)',
    'spec.components[1].traits[1].type: planned (a terraform schematic)',
    'spec.components[2].type: chart',
    'spec.components[3].type: native',
    'spec.components[4].type: legacy (a WorkloadDefinition)',
    'spec.components[5].properties.urls',
    'spec.policies[0].type: env-binding',
    'spec.policies[1].type: debug',
    'spec.policies[2].type: rewriting (scope Application)',
    'spec.policies[3].properties: cluster spoke (Open Cluster Management)',
    'spec.policies[4].type: topology@v1',
    'spec.workflow.steps[0].type: notification',
    'spec.workflow.steps[1].subSteps[0].type: my-own-step',
  ]) {
    expect(conditionOf(refused, 'Ready').message).toContain(part);
  }
  await expectNothingWritten('lacking');
  const events = await cluster.kubectl('get', 'events', '--field-selector=involvedObject.name=lacking', '-o', 'name');
  expect(events.trim().split('\n')).toHaveLength(1);

  await remove('lacking');
  expect((await settle(fn, 'lacking')).outcome).toBe('gone');
});

test('a refused update leaves what is deployed, and the Application can still be deleted', async () => {
  await cluster.apply(app('updated', { components: [note('kept')] }));
  await settle(fn, 'updated');
  await cluster.apply(app('updated', { components: [], workflow: { steps: [{ name: 's', type: 'notification' }] } }));
  expect((await settle(fn, 'updated')).outcome).toBe('stalled');
  expect(await labelled(ConfigMap, 'updated')).toHaveLength(1);

  await remove('updated');
  expect((await settle(fn, 'updated')).outcome).toBe('gone');
  await expectNothingWritten('updated');
});

test.each([
  ['unknown-type', { components: [{ name: 'web', type: 'webservise' }] }, /"web".*components\[0\]\.type.*webservise/],
  ['cycle', { components: [note('a', { dependsOn: ['b'] }), note('b', { dependsOn: ['a'] })] }, /a -> b -> a/],
  [
    'misspelt-policy',
    { components: [note('a')], policies: [{ name: 'p', type: 'topology', properties: { cluster: 'local' } }] },
    /spec\.policies\[0\]\.properties: unknown field cluster/,
  ],
])('%s is reported before anything is written, and clears when mended', async (name, spec, message) => {
  await cluster.apply(app(name, spec));
  expect((await settle(fn, name)).outcome).toBe('stalled');
  const stalled = await readApp(cluster, name);
  expect(conditionOf(stalled, 'Parsed')).toMatchObject({ status: 'False', message: expect.stringMatching(message) });
  await expectNothingWritten(name);

  await cluster.apply(app(name, { components: [note(name)] }));
  expect((await settle(fn, name)).outcome).toBe('done');
  expect((await readApp(cluster, name)).status.conditions.map(({ status }) => status)).toEqual(Array(6).fill('True'));
});

test('a wrong property is shown with the names of its component and field, and deletes nothing', async () => {
  await cluster.apply(app('typo', { components: [note('stays'), note('dropped')] }));
  await settle(fn, 'typo');
  await cluster.apply(app('typo', { components: [note('stays', { properties: { text: 7 } })] }));
  expect((await fn.reconcile(keyOf('typo'))).body.outcome).toBe('waiting');

  const failing = await readApp(cluster, 'typo');
  expect(conditionOf(failing, 'Ready')).toMatchObject({
    status: 'False',
    reason: 'ReconcileError',
    message: expect.stringMatching(/component "stays".*text/),
  });
  expect((await labelled(ConfigMap, 'typo')).map(({ data }) => data.text)).toEqual(['hello', 'hello']);
});

test('a kind that the function may not write shows the 403 in its step', async () => {
  const template = 'output: {apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role"}';
  await cluster.apply(define('Component', 'role', template, {}, 'default'));
  await cluster.apply(app('forbidden', { components: [{ name: 'reader', type: 'role' }] }));
  await fn.reconcile(keyOf('forbidden'));
  const [step] = (await readApp(cluster, 'forbidden')).status.workflow.steps;
  expect(step).toMatchObject({ phase: 'failed', message: expect.stringMatching(/reader.*forbidden/) });
});

test.each([
  ['paused', { labels: { 'controller.core.oam.dev/pause': 'true' } }],
  ['pinned', { annotations: { 'app.oam.dev/controller-version-require': 'v1.9.0' } }],
])('a %s Application is left alone', async (name, metadata) => {
  await cluster.apply(app(name, { components: [note(name)] }, metadata));
  expect((await fn.reconcile(keyOf(name))).body).toMatchObject({ outcome: 'ignored', writes: [] });
});
