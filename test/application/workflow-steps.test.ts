// The step types, and the values that pass between them, on a real server.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Application } from '../../functions/application/kinds.ts';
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
import { apply, note, say, server, statesOf, step } from './workflow-fixtures.ts';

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
