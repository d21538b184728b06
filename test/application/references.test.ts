import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ApplicationRevision } from '../../functions/application/kinds.ts';
import { handlesFor, note } from './dispatch-fixtures.ts';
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

const world = {};
const { deploy, remove, map, trackers } = handlesFor(world);
let cluster;
let fn;
beforeAll(async () => {
  cluster = await startWorld();
  fn = await cluster.run(application);
  Object.assign(world, { cluster, fn });
  for (const name of ['east', 'west']) await cluster.apply(namespace(name));
  const template = `
output: {if len(parameter.objects) > 0 {parameter.objects[0]}}
outputs: {for at, object in parameter.objects if at > 0 {"more-\\(at)": object}}`;
  const healthPolicy =
    'isHealth: context.output.kind != "Deployment" || (*context.output.status.readyReplicas | 0) > 0';
  await cluster.apply(define('Component', 'ref-objects', template, { status: { healthPolicy } }));

  // A second name for the control plane.
  await cluster.kubectl('create', 'serviceaccount', 'hub');
  await cluster.kubectl(
    'create',
    'clusterrolebinding',
    'hub',
    '--clusterrole=cluster-admin',
    '--serviceaccount=default:hub',
  );
  const { server, authority, tokenFor } = cluster.controlPlane;
  const labels = { 'cluster.core.oam.dev/cluster-credential-type': 'ServiceAccountToken' };
  const stringData = { endpoint: server, 'ca.crt': authority.cert, token: await tokenFor(keyOf('hub')) };
  await cluster.apply({
    ...core('Secret', 'mirror', { stringData }),
    metadata: { ...keyOf('mirror', 'vela-system'), labels },
  });
});
afterAll(() => cluster?.stop());

function core(kind, name, fields, metadata = {}) {
  return { apiVersion: 'v1', kind, metadata: { ...keyOf(name), ...metadata }, ...fields };
}
const named = (kind, name, fields) =>
  cluster.apply({ ...core(kind, name, fields), apiVersion: 'core.oam.dev/v1alpha1' });
const deployWith = (...policies) => ({ name: 'go', type: 'deploy', properties: { policies } });
const to = (properties) => ({ policies: [{ name: 'where', type: 'topology', properties }] });
const copying = (name, ...objects) => ({ name, type: 'ref-objects', properties: { objects } });
const revisionOf = (name) => cluster.api.get(ApplicationRevision, keyOf(name));
const published = (version) => ({ annotations: { 'app.oam.dev/publishVersion': version } });
const text = async (name, inNamespace) => (await map(name, inNamespace))?.data.text;

async function problemOf(name, components, more, by = fn) {
  await cluster.apply(app(name, { components, ...more }));
  await settle(by, name);
  expect(await trackers(name)).toEqual([]);
  return conditionOf(await readApp(cluster, name), 'Parsed');
}

describe('Workflow and Policy objects', () => {
  test('missing ones are waited for, and a change makes a revision that collects what the last one had', async () => {
    const spec = [[note('routed')], { workflow: { ref: 'release' } }];
    expect((await problemOf('routed', ...spec)).message).toContain('spec.workflow.ref: no Workflow "release"');
    await named('Workflow', 'release', { mode: { steps: 'DAG' }, steps: [deployWith('place')] });
    expect((await problemOf('routed', ...spec)).message).toContain('Workflow[release].steps[0].properties.policies[0]');
    expect((await settle(fn, 'routed')).wakeAt).toBeDefined();

    await named('Policy', 'place', { type: 'topology', properties: { namespace: 'east' } });
    expect((await deploy('routed', ...spec)).status).toMatchObject({
      status: 'running',
      workflow: { mode: 'DAG-DAG' },
    });
    expect((await revisionOf('routed-v1')).spec).toMatchObject({
      workflow: { steps: [{ name: 'go' }] },
      policies: { 'default/place': { type: 'topology', properties: { namespace: 'east' } } },
    });

    await named('Policy', 'place', { type: 'topology', properties: { namespace: 'west' } });
    await settle(fn, 'routed');
    expect([await text('routed', 'east'), await text('routed', 'west')]).toEqual([undefined, 'hello']);

    // KubeVela's CRD for revisions drops the unknown field.
    await named('Workflow', 'release', { steps: [{ ...deployWith(), remark: 'unknown' }] });
    expect((await deploy('routed', ...spec)).status.latestRevision.name).toBe('routed-v3');
    expect([await text('routed'), await text('routed', 'west')]).toEqual(['hello', undefined]);

    await cluster.kubectl('delete', 'workflow', 'release');
    expect((await deploy('routed', ...spec)).status.status).toBe('rendering');
    expect(await text('routed')).toBe('hello');
  });

  test('a published version keeps its own copies', async () => {
    await named('Workflow', 'fixed', { steps: [deployWith('fixed')] });
    await named('Policy', 'fixed', { type: 'topology', properties: { namespace: 'east' } });
    await cluster.apply(core('ConfigMap', 'fixed', { data: { text: '1' } }));
    const spec = { components: [copying('fixed', { resource: 'configmap' })], workflow: { ref: 'fixed' } };
    await cluster.apply(app('fixed', spec, published('one')));
    await settle(fn, 'fixed');
    await cluster.kubectl('delete', 'workflow/fixed', 'policy/fixed', 'configmap/fixed');
    expect((await fn.reconcile(keyOf('fixed'))).body).toMatchObject({ outcome: 'done', writes: [] });
    expect(await text('fixed', 'east')).toBe('1');
  });

  test.each([
    ['rule', { type: 'garbage-collect', properties: {} }, 'Unsupported', 'Policy[rule].type: garbage-collect'],
    ['traced', { type: 'debug' }, 'Unsupported', 'Policy[traced].type: debug'],
    ['misspelt', { type: 'topology', properties: { cluster: 'a' } }, 'ReconcileError', 'Policy[misspelt].properties'],
    ['untyped', { properties: {} }, 'ReconcileError', 'Policy[untyped].type: expected string'],
  ])('the Policy "%s" is reported by its name', async (name, policy, reason, message) => {
    await named('Policy', name, policy);
    const problem = await problemOf(name, [note(name)], { workflow: { steps: [deployWith(name)] } });
    expect(problem).toMatchObject({ reason, message: expect.stringContaining(message) });
  });

  test.each([
    ['foreign', [{ name: 'n', type: 'notification' }], undefined, 'Workflow[foreign].steps[0].type: notification'],
    ['shapeless', [{ name: 'n' }], undefined, 'Workflow[shapeless].steps[0].type: expected string'],
    ['doubled', [], [deployWith()], 'either ref or steps'],
  ])('the Workflow "%s" is reported', async (ref, own, steps, message) => {
    await named('Workflow', ref, { steps: own });
    expect((await problemOf(ref, [note(ref)], { workflow: { ref, steps } })).message).toContain(message);
  });
});

describe('ref-objects', () => {
  test('copies are portable, take traits and follow their sources, which are never touched', async () => {
    await cluster.kubectl('create', 'deployment', 'shop', '--image=example.com/shop:1');
    await cluster.kubectl('create', 'service', 'clusterip', 'shop', '--tcp=80');
    await cluster.kubectl('create', 'job', 'shop', '--image=example.com/shop:1');
    await cluster.kubectl('create', 'secret', 'generic', 'shop', '--from-literal=key=swordfish');
    const labels = { copy: 'yes', 'app.oam.dev/cluster': 'elsewhere' };
    for (const name of ['shop-a', 'shop-b'])
      await cluster.apply(core('ConfigMap', name, { data: { text: '1' } }, { labels }));
    const sources = () =>
      cluster.kubectl('get', 'deployment/shop', 'service/shop', 'job/shop', 'secret/shop', '-o', 'json');
    const before = await sources();

    const component = copying(
      'shop',
      { resource: 'deployment' },
      { resource: 'services', cluster: 'mirror' },
      { resource: 'jobs', group: 'batch', name: 'shop' },
      { apiVersion: 'v1', kind: 'Secret', namespace: 'default' },
      { resource: 'configmaps', labelSelector: { copy: 'yes' } },
    );
    const spec = [[{ ...component, traits: [{ type: 'labelled' }] }], to({ namespace: 'east' })];
    await cluster.apply(define('Trait', 'labelled', 'patch: metadata: labels: patched: "yes"'));
    expect((await deploy('shop', ...spec)).status).toMatchObject({ services: [{ healthy: false }] });
    await markReady(cluster, 'shop', 1, 'east');
    const { status } = await deploy('shop', ...spec);
    expect(status).toMatchObject({ status: 'running', appliedResources: { length: 6 } });
    expect((await cluster.api.get(Deployment, keyOf('shop', 'east'))).metadata.labels.patched).toBe('yes');
    expect((await revisionOf('shop-v1')).spec.referredObjects).toHaveLength(6);
    expect(JSON.stringify([status, fn.logs])).not.toMatch(new RegExp(`swordfish|${btoa('swordfish')}`));

    await cluster.apply(core('ConfigMap', 'shop-a', { data: { text: '2' } }, { labels }));
    await cluster.kubectl('label', 'configmap', 'shop-b', 'copy-');
    expect((await deploy('shop', ...spec)).status.latestRevision.name).toBe('shop-v2');
    expect([await text('shop-a', 'east'), await text('shop-b', 'east')]).toEqual(['2', undefined]);

    await remove('shop');
    expect(await text('shop-a', 'east')).toBeUndefined();
    expect(await sources()).toBe(before);
  });

  test("a Secret's copy follows it, though the revision's hash says nothing of its values", async () => {
    const hashes = new Set();
    for (const pin of ['1234', '4321']) {
      await cluster.apply(core('Secret', 'pin', { stringData: { pin } }));
      const { status } = await deploy('pin', [copying('pin', { resource: 'secret' })], to({ namespace: 'east' }));
      expect(await cluster.kubectl('get', 'secret/pin', '-n', 'east', '-o', 'jsonpath={.data.pin}')).toBe(btoa(pin));
      hashes.add(status.latestRevision.revisionHash);
    }
    expect(hashes.size).toBe(1);
  });

  test.each(['local', 'mirror'])('a copy never takes the place of its source, as in cluster %s', async (name) => {
    await cluster.apply(core('ConfigMap', name, { data: { text: 'mine' } }));
    const source = await map(name);
    const rules = [{ selector: { resourceTypes: ['ConfigMap'] } }];
    const policies = [
      ...to({ clusters: [name] }).policies,
      { name: 'adopt', type: 'take-over', properties: { rules } },
    ];
    await cluster.apply(app(name, { components: [copying(name, { resource: 'configmap' })], policies }));
    await fn.reconcile(keyOf(name));
    expect(conditionOf(await readApp(cluster, name), 'Ready').message).toContain('would replace its own source');
    await remove(name);
    expect(await map(name)).toEqual(source);
  });

  test('an object that the Application deployed is no source, as it would be collected', async () => {
    await deploy('own', [note('own')]);
    const updated = await deploy('own', [copying('own', { resource: 'configmap' })], to({ namespace: 'east' }));
    expect(conditionOf(updated, 'Parsed').message).toContain('is deployed by this Application');
    expect(await text('own')).toBe('hello');
  });

  test('an override can choose other objects', async () => {
    for (const name of ['usual', 'special']) await cluster.apply(core('ConfigMap', name, { data: { text: name } }));
    const components = [{ name: 'usual', properties: { objects: [{ resource: 'configmap', name: 'special' }] } }];
    const policies = [
      ...to({ namespace: 'west' }).policies,
      { name: 'o', type: 'override', properties: { components } },
    ];
    await deploy('chosen', [copying('usual', { resource: 'configmap' })], { policies });
    expect([await text('usual', 'west'), await text('special', 'west')]).toEqual([undefined, 'special']);
  });

  test.each([
    ['unpublished', {}],
    ['released', published('one')],
  ])(
    "KubeVela's revision of an %s Application is taken over, though the source has changed",
    async (name, metadata) => {
      await cluster.apply(core('ConfigMap', name, { data: { text: '1' } }));
      await cluster.apply(
        app(name, { components: [copying(name, { resource: 'configmap' })], ...to({ namespace: 'east' }) }, metadata),
      );
      await settle(fn, name);
      const referredObjects = [core('ConfigMap', name, { data: { text: '1' } })];
      await cluster.api.patch(ApplicationRevision, await revisionOf(`${name}-v1`), { spec: { referredObjects } });
      await cluster.api.patch(ConfigMap, await map(name), { data: { text: '2' } });
      expect((await fn.reconcile(keyOf(name))).body).toMatchObject({ outcome: 'done', writes: [] });
    },
  );

  test.each([
    [{ resource: 'configmap', name: 'nowhere' }, 'no ConfigMap "nowhere" in namespace default'],
    [{ resource: 'gadgets' }, 'serves no gadgets'],
    [{ resource: 'configmap', cluster: 'unknown' }, 'cluster unknown is not registered'],
    [{ resource: 'secrets', labelSelector: {} }, 'forbidden'],
    [{ resource: 'configmap', name: 'a', labelSelector: {} }, 'either name or labelSelector'],
    [{ resource: 'configmap', labelSelector: { a: 'b,c' } }, 'cannot be a label'],
    [{ kind: 'ConfigMap' }, 'needs resource'],
    [{ resource: 'configmap', nmae: 'a' }, 'unknown field nmae'],
  ])('%j is reported with its path', async (selector, cause) => {
    const { message } = await problemOf('wrong', [copying('wrong', selector)]);
    expect(message).toContain('spec.components[0].properties.objects[0]');
    expect(message).toContain(cause);
  });

  test('the scope confines it', async () => {
    const confined = await cluster.run(application, { env: { ZEROLOOP_APPLICATION_REF_OBJECTS_SCOPE: 'namespace' } });
    for (const [selector, what] of [
      [{ resource: 'secret', name: 'mirror', namespace: 'vela-system' }, 'another namespace'],
      [{ resource: 'configmap', name: 'usual', cluster: 'mirror' }, 'another cluster'],
      [{ resource: 'namespace', name: 'east' }, 'the whole cluster'],
    ]) {
      const { message } = await problemOf('nosy', [copying('nosy', selector)], {}, confined);
      expect(message).toContain(`does not allow objects of ${what}`);
    }
  });
});

test('without the CRDs of Workflow and Policy, the objects are merely missing', async () => {
  await cluster.kubectl('delete', 'crd', 'workflows.core.oam.dev', 'policies.core.oam.dev');
  const { message } = await problemOf('bare', [note('bare')], { workflow: { steps: [deployWith('place')] } });
  expect(message).toContain('spec.workflow.steps[0].properties.policies[0]: "place" is neither');
});
