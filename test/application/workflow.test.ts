import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findPrograms } from '../../cli/cluster/index.ts';
import {
  app,
  application,
  ConfigMap,
  conditionOf,
  Deployment,
  define,
  keyOf,
  markReady,
  namespace,
  readApp,
  settle,
  startWorld,
} from './fixtures.ts';

let cluster;
let fn;
beforeAll(async () => {
  cluster = await startWorld();
  fn = await cluster.run(application);
});
afterAll(() => cluster?.stop());

const note = (name, more = {}) => ({ name, type: 'note', ...more });
const server = (name, more = {}) => ({ name, type: 'server', ...more });
const applyStep = (name, component) => ({ name, type: 'apply-component', properties: { component } });
const configMap = (name, inNamespace) => cluster.api.get(ConfigMap, keyOf(name, inNamespace));
const statusOf = async (name) => (await readApp(cluster, name)).status;
const phases = async (name) => Object.fromEntries((await statusOf(name)).workflow.steps.map((s) => [s.name, s.phase]));

/** One pass by a process whose clock is ahead. */
async function passLater(name, seconds) {
  const later = await cluster.run(application, { clockOffsetMs: seconds * 1000 });
  const { body } = await later.reconcile(keyOf(name));
  await later.stop();
  return body;
}

test('a component waits for those it depends on, and the others do not', async () => {
  await cluster.apply(app('shop', { components: [note('front', { dependsOn: ['db'] }), server('db'), note('free')] }));
  expect((await settle(fn, 'shop')).outcome).toBe('waiting');
  expect(await phases('shop')).toEqual({ front: 'pending', db: 'running', free: 'succeeded' });
  expect(await statusOf('shop')).toMatchObject({ status: 'runningWorkflow', workflow: { mode: 'DAG-DAG' } });
  expect(conditionOf(await readApp(cluster, 'shop'), 'Ready').status).toBe('False');
  expect(await configMap('front')).toBeUndefined();

  // However long it has waited, a pass writes nothing, and the next look is further off.
  const later = await passLater('shop', 600);
  expect(later.writes).toEqual([]);
  expect(Date.parse(later.wakeAt) - Date.now()).toBeGreaterThan(1_100_000);

  await markReady(cluster, 'db');
  expect((await settle(fn, 'shop')).outcome).toBe('done');
  const status = await statusOf('shop');
  expect(status).toMatchObject({ status: 'running', workflow: { status: 'succeeded', finished: true } });
  expect(status.appliedResources.map(({ name }) => name).sort()).toEqual(['db', 'free', 'front']);
  expect(status.services.find(({ name }) => name === 'db')).toMatchObject({ healthy: true, message: 'ready: 1' });
  expect((await passLater('shop', 86_400)).writes).toEqual([]);

  await markReady(cluster, 'db', 0);
  await settle(fn, 'shop');
  expect((await statusOf('shop')).status).toBe('unhealthy');
  expect(conditionOf(await readApp(cluster, 'shop'), 'Ready').status).toBe('True');
});

test('given steps run in their order', async () => {
  const steps = [applyStep('one', 'slow'), applyStep('two', 'quick')];
  await cluster.apply(app('ordered', { components: [note('quick'), server('slow')], workflow: { steps } }));
  await settle(fn, 'ordered');
  expect(await phases('ordered')).toEqual({ one: 'running' });
  expect(await configMap('quick')).toBeUndefined();

  await markReady(cluster, 'slow');
  await settle(fn, 'ordered');
  expect(await phases('ordered')).toEqual({ one: 'succeeded', two: 'succeeded' });
});

test('retries survive the process, duplicates use up none, and the tenth ends the workflow', async () => {
  const components = [note('broken', { properties: { text: 7 } }), note('never')];
  const steps = [applyStep('one', 'broken'), applyStep('two', 'never')];
  await cluster.apply(app('retried', { components, workflow: { steps } }));
  // The clock starts ahead, so that the duplicates below come before the retry is due however slow the machine is.
  await passLater('retried', 1000);
  for (let duplicate = 0; duplicate < 12; duplicate++) {
    expect((await fn.reconcile(keyOf('retried'))).body).toMatchObject({ outcome: 'waiting', writes: [] });
  }
  for (let retry = 1; retry < 10; retry++) {
    await passLater('retried', 1000 + retry * 400);
    expect((await statusOf('retried')).workflow.steps[0].message).toContain(`(retries: ${retry} of 10)`);
  }
  expect((await passLater('retried', 6000)).outcome).toBe('stalled');
  expect(await statusOf('retried')).toMatchObject({
    status: 'workflowFailed',
    workflow: { finished: true, steps: [{ reason: 'FailedAfterRetries' }, { phase: 'skipped' }] },
  });
  expect(await configMap('never')).toBeUndefined();

  await cluster.apply(app('retried', { components: [note('broken'), note('never')], workflow: { steps } }));
  await settle(fn, 'retried');
  expect(await statusOf('retried')).toMatchObject({ status: 'running', workflow: { terminated: false } });
}, 180_000);

test('each stage is applied only when the one before is healthy', async () => {
  await cluster.apply(
    app('staged', { components: [server('api', { traits: [{ type: 'after' }, { type: 'before' }] })] }),
  );
  await settle(fn, 'staged');
  expect(await configMap('api-before')).toBeDefined();
  expect(await cluster.api.get(Deployment, keyOf('api'))).toBeUndefined();

  await cluster.kubectl('label', 'configmap', 'api-before', 'open=yes');
  await settle(fn, 'staged');
  expect(await cluster.api.get(Deployment, keyOf('api'))).toBeDefined();
  expect(await configMap('api-after')).toBeUndefined();
  expect((await statusOf('staged')).services[0].traits).toMatchObject([
    { type: 'after', pending: true, healthy: false },
    { type: 'before', healthy: true },
  ]);

  await markReady(cluster, 'api');
  await settle(fn, 'staged');
  expect((await statusOf('staged')).status).toBe('running');
  expect((await configMap('api-after')).data).toEqual({ ready: '1' });

  await markReady(cluster, 'api', 2);
  await settle(fn, 'staged');
  expect((await configMap('api-after')).data).toEqual({ ready: '2' });
});

test('topologies place, overrides change and add, and health judges what was deployed', async () => {
  for (const name of ['east', 'west']) await cluster.apply(namespace(name));
  const patches = [
    { name: 'app', traits: [{ type: 'copies', properties: { count: 2 } }] },
    { name: 'extra', type: 'note', properties: { text: 'added' } },
  ];
  const policies = [
    { name: 'east', type: 'topology', properties: { clusters: ['local'], namespace: 'east' } },
    { name: 'west', type: 'topology', properties: { namespace: 'west' } },
    { name: 'more', type: 'override', properties: { components: patches } },
  ];
  await cluster.apply(
    app('spread', { components: [server('app'), note('app-notes', { dependsOn: ['app'] })], policies }),
  );
  await settle(fn, 'spread');
  await markReady(cluster, 'app', 2, 'east');
  await settle(fn, 'spread');
  expect(await phases('spread')).toEqual({ 'deploy-east': 'succeeded', 'deploy-west': 'running' });
  expect(await configMap('app-notes', 'east')).toBeDefined();
  expect(await configMap('app-notes', 'west')).toBeUndefined();

  await markReady(cluster, 'app', 2, 'west');
  await settle(fn, 'spread');
  const { status, services } = await statusOf('spread');
  expect(status).toBe('running');
  expect(services.map((service) => `${service.cluster}/${service.namespace}/${service.name}`).sort()).toEqual(
    ['east', 'west'].flatMap((place) => ['app', 'app-notes', 'extra'].map((name) => `local/${place}/${name}`)),
  );
  expect((await configMap('extra', 'west')).data).toEqual({ text: 'added' });
});

test('a cluster that is not registered fails its step by name', async () => {
  const policies = [{ name: 'far', type: 'topology', properties: { clusters: ['moon'] } }];
  await cluster.apply(app('nowhere', { components: [note('lost')], policies }));
  await fn.reconcile(keyOf('nowhere'));
  expect(conditionOf(await readApp(cluster, 'nowhere'), 'Workflow').message).toMatch(/policies\[0\].*"moon"/);
});

test('a custom policy is applied before the workflow, and one that fails stops it', async () => {
  const withMemo = (text) =>
    app('ruled', { components: [note('subject')], policies: [{ name: 'rule', type: 'memo', properties: { text } }] });
  await cluster.apply(withMemo(7));
  expect((await settle(fn, 'ruled')).outcome).toBe('waiting');
  expect(conditionOf(await readApp(cluster, 'ruled'), 'Policy').message).toMatch(/policy "rule".*text/);
  expect(await configMap('subject')).toBeUndefined();

  await cluster.apply(withMemo('be kind'));
  await settle(fn, 'ruled');
  expect((await configMap('rule')).data).toEqual({ text: 'be kind' });
  expect((await statusOf('ruled')).appliedResources).toMatchObject([
    { name: 'rule', creator: 'policy' },
    { name: 'subject', creator: 'workflow' },
  ]);
});

test('a pass that read a finished run does not collect beside the tracker of a run that began since', async () => {
  const version = (text) => app('raced', { components: [note('precious', { properties: { text } })] });
  await cluster.apply(version('A'));
  await settle(fn, 'raced');
  const { uid } = (await configMap('precious')).metadata;
  await cluster.apply(version('B'));
  await cluster.apply(version('A'));

  const [slowProxy, quickProxy] = [await cluster.proxy(), await cluster.proxy()];
  const slow = await cluster.run(application, { via: slowProxy });
  const quick = await cluster.run(application, { via: quickProxy });
  const listing = slowProxy.hold({ method: 'GET', path: '/resourcetrackers' });
  const slowAnswer = slow.reconcile(keyOf('raced'));
  await listing.reached;
  const created = quickProxy.hold({ method: 'POST', path: '/resourcetrackers' }, { after: true });
  const quickAnswer = quick.reconcile(keyOf('raced'));
  await created.reached;
  listing.release();
  await slowAnswer;
  created.release();
  await quickAnswer;

  await settle(fn, 'raced');
  expect((await configMap('precious')).metadata.uid).toBe(uid);
});

test('a terminated run applies nothing more, and clearing it starts a new one', async () => {
  await cluster.apply(app('stopped', { components: [server('gate'), note('behind', { dependsOn: ['gate'] })] }));
  await settle(fn, 'stopped');
  const setWorkflow = (workflow) =>
    cluster.kubectl(
      'patch',
      'application',
      'stopped',
      '--subresource=status',
      '--type=merge',
      '-p',
      JSON.stringify({ status: { workflow } }),
    );
  await setWorkflow({ terminated: true });
  await markReady(cluster, 'gate');
  await settle(fn, 'stopped');
  expect((await statusOf('stopped')).status).toBe('workflowTerminated');
  expect(await configMap('behind')).toBeUndefined();

  await setWorkflow(null);
  await settle(fn, 'stopped');
  expect(await configMap('behind')).toBeDefined();
});

test('an Application sleeps at rest unless it asks for an interval', async () => {
  const annotations = { 'app.oam.dev/reconcile-interval': '5m' };
  await cluster.apply(app('polled', { components: [] }, { annotations }));
  const { outcome, wakeAt } = await settle(fn, 'polled');
  expect(outcome).toBe('waiting');
  expect(Date.parse(wakeAt) - Date.now()).toBeGreaterThan(200_000);
});

test('more components start no more cue processes, side by side or in a chain', async () => {
  const { cue } = await findPrograms(['cue']);
  const [counter, tally] = ['counting-cue', 'tally'].map((name) => join(cluster.controlPlane.folder, name));
  writeFileSync(counter, `#!/bin/sh\nprintf x >> '${tally}'\nexec '${cue}' "$@"\n`, { mode: 0o755 });
  const counted = await cluster.run(application, { env: { ZEROLOOP_CUE: counter } });
  async function spawns(name, count, componentAt) {
    await cluster.apply(app(name, { components: Array.from({ length: count }, (_, at) => componentAt(name, at)) }));
    writeFileSync(tally, '');
    await counted.reconcile(keyOf(name));
    expect((await statusOf(name)).services).toHaveLength(count);
    return readFileSync(tally).length;
  }
  const apart = (name, at) => server(`${name}-${at}`);
  const chained = (name, at) => note(`${name}-${at}`, { dependsOn: at > 0 ? [`${name}-${at - 1}`] : [] });
  expect(await spawns('wide', 12, apart)).toBe(await spawns('narrow', 1, apart));
  expect(await spawns('long', 12, chained)).toBe(await spawns('short', 2, chained));
});

test('a cluster that does not answer holds up no other, and uses up no retry', async () => {
  const down = await cluster.proxy();
  down.cut({}, { times: Number.POSITIVE_INFINITY });
  const labels = { 'cluster.core.oam.dev/cluster-credential-type': 'ServiceAccountToken' };
  await cluster.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'down', namespace: 'vela-system', labels },
    stringData: { endpoint: down.url, token: 'unused', 'ca.crt': String(cluster.controlPlane.authority.cert) },
  });
  const policies = [{ name: 'both', type: 'topology', properties: { clusters: ['down', 'local'] } }];
  await cluster.apply(app('partial', { components: [note('reachable')], policies }));
  expect((await settle(fn, 'partial')).outcome).toBe('waiting');
  expect(await configMap('reachable')).toBeDefined();
  expect((await passLater('partial', 86_400)).writes).toEqual([]);
  const [step] = (await statusOf('partial')).workflow.steps;
  expect(step).toMatchObject({ phase: 'running', message: expect.stringContaining('down') });
});

test('steps without a name are named by position', async () => {
  const steps = [applyStep(undefined, 'nameless-a'), applyStep(undefined, 'nameless-b')];
  await cluster.apply(app('nameless', { components: [note('nameless-a'), note('nameless-b')], workflow: { steps } }));
  await settle(fn, 'nameless');
  expect(await phases('nameless')).toEqual({ 'step-0': 'succeeded', 'step-1': 'succeeded' });
});

test("deleted definitions are taken from the revision for as long as the spec is that revision's", async () => {
  await cluster.apply(define('Component', 'retired', 'output: {apiVersion: "v1", kind: "ConfigMap"}'));
  await cluster.apply(define('Trait', 'retired', 'patch: data: a: "b"'));
  const component = { name: 'veteran', type: 'retired', traits: [{ type: 'retired' }] };
  await cluster.apply(app('veteran', { components: [component] }));
  await settle(fn, 'veteran');
  await cluster.kubectl('delete', 'componentdefinition,traitdefinition', 'retired', '-n', 'vela-system');
  await cluster.api.delete(ConfigMap, await configMap('veteran'));
  expect((await settle(fn, 'veteran')).outcome).toBe('done');
  expect([(await statusOf('veteran')).status, (await configMap('veteran')).data]).toEqual(['running', { a: 'b' }]);

  await cluster.apply(app('veteran', { components: [component, note('recruit')] }));
  await settle(fn, 'veteran');
  expect(conditionOf(await readApp(cluster, 'veteran'), 'Parsed').message).toContain(
    'no ComponentDefinition "retired"',
  );
});

test.each([
  ['refused-at-once', 1, 'runningWorkflow'],
  ['refused-later', 2, 'unhealthy'],
])('a PostDispatch object that is %s leaves the workload healthy', async (name, badAt, phase) => {
  const template = `outputs: late: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name
    if context.output.status.replicas == ${badAt} {data: "not a key": "x"}}`;
  await cluster.apply(define('Trait', name, template, { stage: 'PostDispatch' }));
  await cluster.apply(app(name, { components: [server(name, { traits: [{ type: name }] })] }));
  await settle(fn, name);
  for (let replicas = 1; replicas <= badAt; replicas++) {
    const live = await cluster.api.get(Deployment, keyOf(name));
    await cluster.api.patchStatus(Deployment, live, { replicas, readyReplicas: 1 });
    await settle(fn, name);
  }
  expect(await statusOf(name)).toMatchObject({
    status: phase,
    services: [{ healthy: false, workloadHealthy: true, message: expect.stringContaining('not a key') }],
  });
  expect(JSON.stringify(await statusOf(name))).not.toContain('Waiting for component');
});
