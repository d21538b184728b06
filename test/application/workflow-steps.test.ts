// The step types, and the values that pass between them, on a real server.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Application, ApplicationRevision, ResourceTracker } from '../../functions/application/kinds.ts';
import { defineKind } from '../../shared/index.ts';
import {
  app,
  application,
  ConfigMap,
  Deployment,
  define,
  keyOf,
  markReady,
  namespace,
  readApp,
  settle,
  startWorld,
} from './fixtures.ts';
import { apply, note, say, server, statesOf, step, vela } from './workflow-fixtures.ts';

const Secret = defineKind({ apiVersion: 'v1', kind: 'Secret', plural: 'secrets', namespaced: true });
let cluster;
let fn;
beforeAll(async () => {
  cluster = await startWorld();
  const template = `output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + "-" + parameter.suffix + context.replicaKey}
    parameter: suffix: *"" | string`;
  const status = { healthPolicy: 'isHealth: context.output.metadata.labels.broken == _|_' };
  await cluster.apply(define('Component', 'named', template, { status }));
  fn = await cluster.run(application);
});
afterAll(() => cluster?.stop());

const statusOf = async (name) => (await readApp(cluster, name)).status;
const states = async (name) => statesOf((await statusOf(name)).workflow);
const configMap = (name, inNamespace = 'default') => cluster.api.get(ConfigMap, keyOf(name, inNamespace));
const plainMap = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: keyOf(name), data });
const gives = (name, valueFrom) => ({ outputs: [{ name, valueFrom }] });
const takes = (from, parameterKey) => ({ inputs: [{ from, parameterKey }] });
const read = (kind, name, more) => step(`read-${name}`, 'read-object', { apiVersion: 'v1', kind, name }, more);

async function launch(name, components, steps = undefined, policies = undefined) {
  await cluster.apply(app(name, { components, policies, workflow: steps && { steps } }));
  return settle(fn, name);
}

test('objects are read, written, kept and collected, and values pass between the steps', async () => {
  await cluster.apply(plainMap('source', { text: 'a "b"\n\\(c)' }));
  const login = { kind: 'docker-registry', dockerRegistry: { username: 'u', server: 'registry.example' } };
  await launch(
    'objects',
    [],
    [
      read('ConfigMap', 'source', gives('found', 'output.value.data')),
      read('ConfigMap', 'absent', gives('gone', 'output.$returns.value.data.text')),
      step(
        'raw',
        'apply-object',
        { value: plainMap('raw') },
        { ...takes('found', 'value.data'), ...gives('uid', 'apply.$returns.value.metadata.uid') },
      ),
      step('config', 'export2config', { configName: 'exported' }, takes('uid', 'data["raw.uid"]')),
      step(
        'secret',
        'export2secret',
        { secretName: 'login', ...login },
        takes('found.text', 'dockerRegistry.password'),
      ),
      say('shown', takes('context.appName', 'message')),
      say('unless', { ...takes('gone'), if: 'inputs.gone != null' }),
    ],
  );
  const { workflow, appliedResources } = await statusOf('objects');
  expect(workflow).toMatchObject({ status: 'succeeded', contextBackend: { name: 'workflow-objects-context' } });
  expect(workflow.steps[1].message).toContain('output "gone" is null');
  expect(workflow.steps.slice(-2)).toMatchObject([{ message: 'objects' }, { phase: 'skipped' }]);
  expect(appliedResources.map(({ name }) => name)).toEqual(['raw', 'exported', 'login']);
  const raw = await configMap('raw');
  expect(raw.data).toEqual((await configMap('source')).data);
  expect(raw.metadata.labels['app.oam.dev/cluster']).toBe('');
  expect((await configMap('exported')).data).toEqual({ 'raw.uid': raw.metadata.uid });
  const secret = await cluster.api.get(Secret, keyOf('login'));
  expect(secret.type).toBe('kubernetes.io/dockerconfigjson');
  expect(JSON.parse(atob(secret.data['.dockerconfigjson'])).auths['registry.example'].password).toBe(raw.data.text);

  await cluster.api.delete(ConfigMap, raw);
  await settle(fn, 'objects');
  expect((await configMap('raw')).data).toEqual(raw.data);
  await launch('objects', [], [say('nothing')]);
  expect([await configMap('raw'), await configMap('exported')]).toEqual([undefined, undefined]);
  expect(await configMap('source')).toBeDefined();
});

test("a stranger's object is not overwritten, by a step or for the values", async () => {
  for (const name of ['theirs', 'workflow-polite-context']) await cluster.apply(plainMap(name, { vars: 'x: 1' }));
  await cluster.apply(
    app('polite', {
      components: [],
      workflow: { steps: [say('a', gives('x', '2')), step('b', 'export2config', { configName: 'theirs' })] },
    }),
  );
  await fn.reconcile(keyOf('polite'));
  expect(await states('polite')).toEqual({ a: 'succeeded', b: 'Execute' });
  for (const name of ['theirs', 'workflow-polite-context'])
    expect((await configMap(name)).data).toEqual({ vars: 'x: 1' });
  expect((await configMap((await statusOf('polite')).workflow.contextBackend.name)).data).toEqual({ vars: '"x": 2\n' });
});

test('a value that the server quotes in refusing it is not shown', async () => {
  await cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata: keyOf('key'), stringData: { text: 'Top Secret' } });
  const steps = [
    read('Secret', 'key', gives('key', 'import "encoding/base64"\n"\\(base64.Decode(null, output.value.data.text))"')),
    step('label', 'apply-object', { value: plainMap('labelled') }, takes('key', 'value.metadata.labels.key')),
    apply('leaky', takes('key', 'suffix')),
  ];
  await cluster.apply(
    app('discreet', { components: [{ name: 'leaky', type: 'named' }], workflow: { mode: { steps: 'DAG' }, steps } }),
  );
  const { body } = await fn.reconcile(keyOf('discreet'));
  expect(await states('discreet')).toMatchObject({ label: 'Execute', leaky: 'Execute' });
  expect(JSON.stringify([body, await statusOf('discreet')])).not.toContain('Top Secret');
});

test('components pass values, and health afterwards renders with them', async () => {
  const components = [
    { name: 'taker', type: 'named', ...takes('ready', 'suffix') },
    server('scaled', { traits: [{ type: 'copies' }], ...takes('count', 'traits[0].properties.count') }),
    server('giver', {
      outputs: [
        { name: 'ready', valueFrom: '"n\\(output.status.readyReplicas)"' },
        { name: 'count', valueFrom: 'output.spec.replicas + 1' },
      ],
    }),
  ];
  await launch('passing', components);
  expect(await states('passing')).toEqual({ taker: 'pending', scaled: 'pending', giver: 'running' });
  await markReady(cluster, 'giver');
  await settle(fn, 'passing');
  await markReady(cluster, 'scaled', 2);
  await settle(fn, 'passing');
  expect(await configMap('taker-n1')).toBeDefined();
  expect((await statusOf('passing')).status).toBe('running');

  // As KubeVela writes them: no mark of ours, and CUE that is more than data.
  const context = await configMap('workflow-passing-context');
  await cluster.api.patch(ConfigMap, context, {
    metadata: { annotations: null },
    data: { vars: 'ready: *"n1" | string\ncount: 2\nlist: [1, ...]\n' },
  });
  expect((await fn.reconcile(keyOf('passing'))).body).toMatchObject({ outcome: 'done', writes: [] });
});

test('a step has not succeeded until its values are stored, and an overtaken pass stores none', async () => {
  const steps = [
    read('ConfigMap', 'dial', gives('n', 'output.value.data.n')),
    step('out', 'export2config', { configName: 'shown' }, takes('n', 'data.n')),
  ];
  await cluster.apply(plainMap('dial', { n: 'old' }));
  await cluster.apply(app('stored', { components: [], workflow: { steps } }));
  const proxy = await cluster.proxy();
  const frail = await cluster.run(application, { via: proxy });
  proxy.fail({ method: 'POST', path: '/configmaps' }, 500);
  expect((await frail.reconcile(keyOf('stored'))).status).toBe(503);
  expect(await states('stored')).toEqual({});

  const reading = proxy.hold({ method: 'GET', path: '/configmaps/workflow-stored-context' });
  const answer = frail.reconcile(keyOf('stored'));
  await reading.reached;
  await cluster.apply(plainMap('dial', { n: 'new' }));
  await cluster.api.patchStatus(Application.unchecked, await readApp(cluster, 'stored'), { workflow: null });
  await settle(fn, 'stored');
  reading.release();
  await answer;
  expect([(await configMap('workflow-stored-context')).data.vars, (await configMap('shown')).data.n]).toEqual([
    '"n": "new"\n',
    'new',
  ]);
});

test('under deploy each place and replica has its own values, and one entry speaks for the replicas', async () => {
  for (const name of ['east', 'west']) await cluster.apply(namespace(name));
  const components = [
    { name: 'web', type: 'named', ...takes('db', 'suffix') },
    { name: 'db', type: 'named', ...gives('db', '"\\(output.metadata.namespace)-\\(output.metadata.name)-"') },
    note('last', { dependsOn: ['web'] }),
  ];
  const policies = [
    ...['east', 'west'].map((name) => ({ name, type: 'topology', properties: { namespace: name } })),
    { name: 'pools', type: 'replication', properties: { keys: ['a', 'b'], selector: ['web', 'db'] } },
  ];
  await launch('copied', components, [step('all', 'deploy', { policies: ['east', 'west', 'pools'] })], policies);
  const { status, services, appliedResources } = await statusOf('copied');
  expect([status, services.length, appliedResources.length]).toEqual(['running', 6, 10]);
  expect((await configMap('web-west-db-b-b', 'west')).metadata.labels['app.oam.dev/replicaKey']).toBe('b');

  // KubeVela stores no values here, so health must do without.
  await cluster.api.delete(ConfigMap, await configMap('workflow-copied-context'));
  await cluster.kubectl('label', 'configmap', 'web-east-db-b-b', '-n', 'east', 'broken=yes');
  await settle(fn, 'copied');
  expect((await statusOf('copied')).services.filter(({ healthy }) => !healthy)).toMatchObject([
    { name: 'web', namespace: 'east', message: 'replica b: not healthy' },
  ]);
});

test('apply-application waits for health, and apply-remaining leaves out its exceptions', async () => {
  await launch('whole', [server('whole'), note('whole-note')], [step('all', 'apply-application')]);
  expect(await states('whole')).toEqual({ all: 'running' });
  await markReady(cluster, 'whole');
  await settle(fn, 'whole');
  expect((await statusOf('whole')).services).toMatchObject([{ healthy: true }, { healthy: true }]);

  await launch('rest', [note('taken'), note('left')], [step('rest', 'apply-remaining', { exceptions: ['left'] })]);
  expect(await statusOf('rest')).toMatchObject({ status: 'running', appliedResources: [{ name: 'taken' }] });
});

test('apply-application-in-parallel waits until all is applied, but not until it is healthy', async () => {
  await launch(
    'hasty',
    [server('hasty', { traits: [{ type: 'before' }] })],
    [step('all', 'apply-application-in-parallel')],
  );
  expect(await states('hasty')).toEqual({ all: 'running' });
  await cluster.kubectl('label', 'configmap', 'hasty-before', 'open=yes');
  await settle(fn, 'hasty');
  expect(await cluster.api.get(Deployment, keyOf('hasty'))).toBeDefined();
  expect(await statusOf('hasty')).toMatchObject({ status: 'unhealthy', workflow: { status: 'succeeded' } });
});

test('depends-on-app waits for the other, and keeps one that it made from a ConfigMap', async () => {
  await cluster.kubectl('create', 'role', 'nesting', '--verb=create,delete', '--resource=applications.core.oam.dev');
  await cluster.kubectl('create', 'rolebinding', 'nesting', '--role=nesting', '--serviceaccount=zeroloop:application');
  const steps = [step('wait', 'depends-on-app', keyOf('base')), apply('upper')];
  expect((await launch('upper', [note('upper')], steps)).reason).toContain('default/base does not exist yet');
  await cluster.apply(plainMap('base', { application: JSON.stringify(app('base', { components: [] })) }));
  expect((await settle(fn, 'upper')).reason).toContain('default/base is not running yet');
  await settle(fn, 'base');
  await settle(fn, 'upper');
  expect(await configMap('upper')).toBeDefined();

  await launch('upper', [note('upper', { properties: { text: 'changed' } })], steps);
  expect((await statusOf('upper')).status).toBe('running');
  expect((await readApp(cluster, 'base')).metadata.deletionTimestamp).toBeUndefined();
});

test('inputs choose the policies, the gate and the exceptions of a step, and health is judged by that choice', async () => {
  await cluster.apply(namespace('chosen'));
  const policies = [
    { name: 'there', type: 'topology', properties: { namespace: 'chosen' } },
    { name: 'other', type: 'override', properties: { components: [{ name: 'pick', properties: { suffix: 'b' } }] } },
  ];
  const outputs = [
    { name: 'policies', valueFrom: '["there", "other"]' },
    { name: 'auto', valueFrom: 'false' },
    { name: 'but', valueFrom: '"pick"' },
  ];
  const inputs = ['policies', 'auto'].map((from) => ({ from, parameterKey: from }));
  const steps = [
    say('choose', { outputs }),
    step('go', 'deploy', {}, { inputs }),
    step('rest', 'apply-remaining', {}, takes('but', 'exceptions[0]')),
    say('named', takes('context.components[0]["name"]', 'message')),
  ];
  await launch('choosy', [{ name: 'pick', type: 'named' }, note('plain')], steps, policies);
  expect(await states('choosy')).toEqual({ choose: 'succeeded', go: 'suspending' });
  const stored = await readApp(cluster, 'choosy');
  await cluster.api.patchStatus(Application.unchecked, stored, { workflow: vela.resume(stored.status.workflow) });
  await settle(fn, 'choosy');
  const { status, appliedResources, workflow } = await statusOf('choosy');
  expect([status, workflow.steps[3].message]).toEqual(['running', 'pick']);
  expect(appliedResources.map((one) => `${one.namespace}/${one.name}`).sort()).toEqual([
    'chosen/pick-b',
    'chosen/plain',
    'default/plain',
  ]);
});

test('what KubeVela passes over stops a new spec, but not one that is already deployed', async () => {
  const policies = [{ name: 'idle', type: 'replication', properties: { keys: ['a'], selector: ['lax'] } }];
  expect((await launch('lax', [note('lax')], [step('go', 'deploy', { atuo: false })])).reason).toContain(
    'spec.workflow.steps[0].properties: unknown field atuo',
  );
  expect((await launch('lax', [note('lax')], undefined, policies)).reason).toContain('"idle" needs a deploy step');
  expect(await configMap('lax')).toBeUndefined();

  // As if KubeVela had deployed it with the policy.
  await launch('lax', [note('lax')]);
  const revision = await cluster.api.get(ApplicationRevision, keyOf('lax-v1'));
  await cluster.api.patch(ApplicationRevision, revision, { spec: { application: { spec: { policies } } } });
  await cluster.api.delete(ConfigMap, await configMap('lax'));
  expect((await launch('lax', [note('lax')], undefined, policies)).outcome).toBe('done');
  expect(await configMap('lax')).toBeDefined();
});

test("a step type that the Application's namespace defines anew is refused", async () => {
  const names = { kind: 'WorkflowStepDefinition', plural: 'workflowstepdefinitions' };
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1beta1', served: true, storage: true, schema }];
  await cluster.apply({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${names.plural}.core.oam.dev` },
    spec: { group: 'core.oam.dev', scope: 'Namespaced', names, versions },
  });
  await cluster.kubectl('wait', '--for=condition=Established', `crd/${names.plural}.core.oam.dev`);
  await cluster.apply(define('WorkflowStep', 'apply-application', '', {}, 'default'));
  await cluster.apply(define('WorkflowStep', 'deploy', ''));
  const steps = [step('a', 'deploy'), step('b', 'apply-application')];
  expect((await launch('shadowed', [], steps)).reason).toContain(
    'not supported: spec.workflow.steps[1].type: apply-application (a WorkflowStepDefinition in namespace default)',
  );
});

test("unnamed objects of replicas that KubeVela deployed, without the replica's label, are recognised", async () => {
  const template = `output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + context.replicaKey}
    outputs: extra: {apiVersion: "v1", kind: "ConfigMap", data: key: context.replicaKey}`;
  await cluster.apply(define('Component', 'paired', template));
  const policies = [{ name: 'pools', type: 'replication', properties: { keys: ['a', 'b'], selector: ['pair'] } }];
  await launch('heir', [{ name: 'pair', type: 'paired' }], [step('all', 'deploy', { policies: ['pools'] })], policies);

  const [tracker] = await cluster.api.list(ResourceTracker, { labels: { 'app.oam.dev/name': 'heir' } });
  const { managedResources } = structuredClone(tracker.spec);
  const extras = managedResources.filter(({ raw }) => raw.data);
  expect(extras).toHaveLength(2);
  for (const entry of extras) {
    await cluster.api.delete(ConfigMap, await configMap(entry.name));
    entry.name = `pair-auxiliaryworkload-theirs${entry.raw.data.key}`;
    entry.raw.metadata.name = entry.name;
    delete entry.raw.metadata.labels['app.oam.dev/replicaKey'];
    await cluster.api.create(ConfigMap, entry.raw);
  }
  await cluster.api.patch(ResourceTracker, tracker, { spec: { managedResources } });
  await settle(fn, 'heir');
  expect((await statusOf('heir')).status).toBe('running');
});
