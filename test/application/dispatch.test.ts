import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { installRbac } from '../../cli/cluster/index.ts';
import { grant } from '../../cli/manifests/rbac.ts';
import { BY_VALUE, isBuiltIn, mergeKeyAt } from '../../functions/application/dispatch/merge-keys.ts';
import { ApplicationRevision, ResourceTracker } from '../../functions/application/kinds.ts';
import { handlesFor, note, OBJECTS, objects } from './dispatch-fixtures.ts';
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
const { put, deploy, remove, map, trackers } = handlesFor(world);
let cluster;
let fn;
let proxy;
let slow;
beforeAll(async () => {
  cluster = await startWorld();
  await cluster.apply(OBJECTS);
  proxy = await cluster.proxy();
  [fn, slow] = await Promise.all([cluster.run(application), cluster.run(application, { via: proxy })]);
  Object.assign(world, { cluster, fn });
});
beforeEach(() => proxy.reset());
afterAll(() => cluster?.stop());

const configMap = (name, data, metadata) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});
const messageOf = (object) => JSON.stringify(object.status);
const isCreateOf = (name) => (call) => call.method === 'POST' && !call.query.dryRun && call.body.metadata.name === name;
const revisions = (name) => cluster.api.list(ApplicationRevision, { labels: { 'app.oam.dev/name': name } });

/** Stops a pass at one call, lets `meanwhile` happen, and lets it finish. */
async function interrupt(name, match, meanwhile) {
  const held = proxy.hold(match);
  const answer = slow.reconcile(keyOf(name));
  await held.reached;
  await meanwhile();
  held.release();
  await answer;
  await settle(fn, name);
}

async function grantCustomKinds() {
  const verbs = ['get', 'create', 'patch', 'delete'];
  const rules = [{ apiGroups: ['apiextensions.k8s.io', 'example.com'], resources: ['*'], verbs }];
  const account = { account: 'application', namespace: 'zeroloop' };
  await installRbac(cluster.controlPlane, grant({ scope: 'ClusterRole', name: 'more', rules, ...account }));
}

function crdOf(kind) {
  const plural = `${kind.toLowerCase()}s`;
  const version = { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: { group: 'example.com', scope: 'Cluster', names: { kind, plural }, versions: [version] },
  };
}

const patch = (kind, name, changes, ...flags) =>
  cluster.kubectl('patch', kind, name, '--type=merge', '-p', JSON.stringify(changes), ...flags);

async function settled(name) {
  await settle(fn, name);
  return readApp(cluster, name);
}

describe('ownership', () => {
  test("a stranger's object of the same name is neither changed nor deleted, and nothing beside it is made", async () => {
    const [before] = await cluster.apply(configMap('theirs', { a: 'b' }, { namespace: 'default' }));
    const failed = await deploy('greedy', [objects('all', configMap('beside', {}), configMap('theirs', {}))]);
    expect(messageOf(failed)).toContain('ConfigMap default/theirs exists and is not managed by any application');
    expect(await map('beside')).toBeUndefined();
    await remove('greedy');
    expect(await map('theirs')).toEqual(before);
  });

  test('an object that another Application has taken is reported, and outlives ours', async () => {
    await deploy('loser', [note('taken')]);
    await cluster.kubectl('label', 'configmap', 'taken', 'app.oam.dev/name=winner', '--overwrite');
    const before = await map('taken');
    await settle(fn, 'loser');
    expect(conditionOf(await readApp(cluster, 'loser'), 'StateKeep').message).toContain('default/winner');
    await remove('loser');
    expect(await readApp(cluster, 'loser')).toBeUndefined();
    expect(await map('taken')).toEqual(before);
  });

  test('two Applications whose trackers would share a name keep apart', async () => {
    await cluster.apply(namespace('b-v1-default'));
    await cluster.apply(app('a', { components: [note('of-a')] }, { namespace: 'b-v1-default' }));
    await fn.reconcile(keyOf('a', 'b-v1-default'));
    expect((await deploy('a-v1-b', [note('of-a-b')])).status.status).toBe('running');
    await remove('a-v1-b');
    expect(await map('of-a', 'b-v1-default')).toBeDefined();
    expect(await trackers('a')).toHaveLength(1);
  });

  test.each([
    ['dropped', 'Nail', (name) => deploy(name, [note(name)])],
    ['deleted', 'Screw', remove],
  ])("a %s Namespace and CRD that hold another Application's objects are released", async (name, kind, letGo) => {
    await grantCustomKinds();
    const crd = crdOf(kind);
    await deploy(name, [objects('base', namespace(name), crd)]);
    await cluster.kubectl('wait', `crd/${crd.metadata.name}`, '--for=condition=Established');
    const custom = { apiVersion: 'example.com/v1', kind, metadata: { name: 'one' } };
    await deploy(`${name}-guest`, [objects('guest', configMap('guest', {}, { namespace: name }), custom)]);
    await letGo(name);
    for (const target of [`namespace/${name}`, `crd/${crd.metadata.name}`]) {
      const { metadata } = JSON.parse(await cluster.kubectl('get', target, '-o', 'json'));
      expect([metadata.deletionTimestamp, metadata.labels['app.oam.dev/name']]).toEqual([undefined, undefined]);
    }
    expect((await settled(`${name}-guest`)).status.status).toBe('running');
    expect(await trackers(name)).toHaveLength(name === 'dropped' ? 1 : 0);
  });

  test('the orphan finalizer releases the objects', async () => {
    await cluster.apply(
      app('orphan', { components: [note('freed')] }, { finalizers: ['app.oam.dev/orphan-resource'] }),
    );
    await settle(fn, 'orphan');
    await remove('orphan');
    expect(await readApp(cluster, 'orphan')).toBeUndefined();
    expect((await map('freed')).metadata.labels).not.toHaveProperty(['app.oam.dev/name']);
  });
});

describe('updates and drift', () => {
  test('a key that the spec drops leaves a ConfigMap, and one that someone added stays', async () => {
    await deploy('keys', [objects('keys', configMap('keys', { a: '1', b: '1' }))]);
    await cluster.api.patch(ConfigMap, await map('keys'), { data: { theirs: '1' } });
    await deploy('keys', [objects('keys', configMap('keys', { a: '2' }))]);
    expect((await map('keys')).data).toEqual({ a: '2', theirs: '1' });
  });

  test('what the server normalises is no drift, and real drift is repaired', async () => {
    const container = {
      name: 'main',
      image: 'a',
      args: [],
      tty: false,
      resources: { limits: { cpu: '0.5', memory: '1024Mi' } },
    };
    const template = { metadata: { labels: { a: 'b' }, creationTimestamp: null }, spec: { containers: [container] } };
    const ports = ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol }));
    const metadata = { name: 'drift' };
    await deploy('drift', [
      objects(
        'drift',
        {
          apiVersion: 'apps/v1',
          kind: 'Deployment',
          metadata,
          spec: { selector: { matchLabels: { a: 'b' } }, template },
        },
        { apiVersion: 'v1', kind: 'Service', metadata, spec: { ports } },
        { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { password: 'x' } },
        configMap('drift', { a: 'b' }),
      ),
    ]);
    await slow.reconcile(keyOf('drift'));
    expect(proxy.calls.filter(({ method, query }) => method !== 'GET' && !query.dryRun)).toEqual([]);

    await cluster.kubectl('set', 'image', 'deployment/drift', 'main=b');
    await cluster.api.delete(ConfigMap, await map('drift'));
    expect((await fn.reconcile(keyOf('drift'))).body.outcome).toBe('done');
    const live = await cluster.api.get(Deployment, keyOf('drift'));
    expect(live.spec.template.spec.containers[0].image).toBe('a');
    const lastApplied = JSON.parse(live.metadata.annotations['app.oam.dev/last-applied-configuration']);
    expect(lastApplied.spec.template.spec).toEqual(template.spec);
    expect((await map('drift')).data).toEqual({ a: 'b' });
    expect((await fn.reconcile(keyOf('drift'))).body.writes).toEqual([]);
  });

  test('a Namespace and a CRD arrive with what needs them, and stay while it does', async () => {
    await grantCustomKinds();
    const crd = crdOf('Peg');
    const users = [
      configMap('inside', {}, { namespace: 'fresh' }),
      { apiVersion: 'example.com/v1', kind: 'Peg', metadata: { name: 'peg' } },
    ];
    expect((await deploy('base', [objects('all', ...users, namespace('fresh'), crd)])).status.status).toBe('running');
    expect(conditionOf(await deploy('base', [objects('all', ...users)]), 'Ready').status).toBe('True');
    expect(await cluster.kubectl('get', 'namespace', 'fresh')).toContain('Active');
    expect(await cluster.kubectl('get', 'pegs')).toContain('peg');
    await remove('base');
    expect(await cluster.kubectl('get', 'namespace', 'fresh')).toContain('Terminating');
  });

  test('three revisions are kept, and going back reuses one', async () => {
    for (const text of ['1', '2', '3', '4']) await deploy('revised', [note('revised', text)]);
    expect((await revisions('revised')).map(({ metadata }) => metadata.name.at(-1))).toEqual(['2', '3', '4']);
    expect((await deploy('revised', [note('revised', '2')])).status.latestRevision.name).toBe('revised-v2');
    expect((await deploy('revised', [note('revised', '5')])).status.latestRevision.name).toBe('revised-v5');
  });

  test("the merge keys are the API server's", async () => {
    const wrong = [];
    const { definitions } = JSON.parse(await cluster.kubectl('get', '--raw', '/openapi/v2'));
    const resolve = (schema) => (schema.$ref ? definitions[schema.$ref.split('/').at(-1)] : schema);
    let keyed = 0;
    function walk(schema, path) {
      for (const [name, field] of Object.entries(resolve(schema).properties ?? {})) {
        const inner = `${path}.${name}`;
        const merges = field['x-kubernetes-patch-strategy']?.includes('merge');
        const key = merges ? (field['x-kubernetes-patch-merge-key'] ?? BY_VALUE) : undefined;
        if (field.items && key !== mergeKeyAt(inner)) wrong.push(`${inner}: ${key}`);
        if (key) keyed++;
        if (name !== 'status' && (!field.items || key)) walk(field.items ?? field, inner);
      }
    }
    for (const schema of Object.values(definitions)) {
      const [{ group, version, kind } = {}] = schema['x-kubernetes-group-version-kind'] ?? [];
      if (kind && kind !== 'ComponentStatus' && isBuiltIn(group ? `${group}/${version}` : version)) walk(schema, kind);
    }
    expect(wrong).toEqual([]);
    expect(keyed).toBeGreaterThan(100);
  });
});

describe("other controllers' doings", () => {
  const job = (name, image = 'a') => ({ name, type: 'task', properties: { image } });
  const jobs = (name) => cluster.kubectl('get', 'job', name, '--ignore-not-found', '-o', 'name');
  const expire = (name) => cluster.kubectl('delete', 'job', name);
  const expiring = `{apiVersion: "batch/v1", kind: "Job", spec: {
    ttlSecondsAfterFinished: 0
    template: spec: {restartPolicy: "Never", containers: [{name: "main", image: parameter.image}]}
  }}`;
  beforeAll(async () => {
    const status = (path) => ({ status: { healthPolicy: `isHealth: (*context.${path}.status.succeeded | 0) == 1` } });
    const withMap = `output: {apiVersion: "v1", kind: "ConfigMap"}\noutputs: job: ${expiring} & {metadata: name: context.name}`;
    await cluster.apply(define('Component', 'task', `output: ${expiring}`, status('output')));
    await cluster.apply(define('Component', 'with-task', withMap, status('outputs.job')));
  });

  test('a Job that expires is healthy, and runs again only when its own spec changes', async () => {
    await deploy('once', [job('once')]);
    await patch('job', 'once', { status: { succeeded: 1 } }, '--subresource=status');
    expect((await settled('once')).status.status).toBe('running');
    await cluster.kubectl('delete', 'job', 'once', '--cascade=foreground', '--wait=false');
    expect((await settle(fn, 'once')).outcome).toBe('done');
    expect((await readApp(cluster, 'once')).status.status).toBe('running');
    await patch('job', 'once', { metadata: { finalizers: null } });
    expect([(await settled('once')).status.status, await jobs('once')]).toEqual(['running', '']);

    const { status } = await deploy('once', [job('once'), note('once-more')]);
    expect([status.status, await jobs('once')]).toEqual(['running', '']);
    await deploy('once', [job('once', 'b')]);
    expect(await jobs('once')).toContain('once');
  });

  test.each(['task', 'with-task'])('a %s whose Job expires while its step waits succeeds', async (type) => {
    expect((await deploy(type, [{ ...job(type), type }])).status.status).toBe('runningWorkflow');
    await expire(type);
    expect([(await settled(type)).status.status, await jobs(type)]).toEqual(['running', '']);
  });

  test('a Job that was seen to fail does not become healthy by expiring', async () => {
    await deploy('flop', [job('flop')]);
    const conditions = ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True' }));
    await patch('job', 'flop', { status: { startTime: '2020-01-01T00:00:00Z', conditions } }, '--subresource=status');
    await settle(fn, 'flop');
    await expire('flop');
    const { services } = (await settled('flop')).status;
    expect(services).toMatchObject([{ healthy: false, message: 'Job "flop" failed, and has expired' }]);
    expect(await jobs('flop')).toBe('');
  });

  test.each([
    ['wanted-again', 'runningWorkflow', (name) => deploy(name, []).then(() => put(name, [note(name)]))],
    ['deleted-by-hand', 'unhealthy', (name) => cluster.kubectl('delete', 'configmap', name, '--wait=false')],
  ])('a terminating object, %s, is unhealthy and is made again once it has gone', async (name, phase, terminate) => {
    await deploy(name, [note(name)]);
    await patch('configmap', name, { metadata: { finalizers: ['example.com/hold'] } });
    await terminate(name);
    expect((await settle(fn, name)).outcome).toBe('waiting');
    expect((await readApp(cluster, name)).status).toMatchObject({
      status: phase,
      services: [{ healthy: false, message: `ConfigMap "${name}" is being deleted` }],
    });
    await patch('configmap', name, { metadata: { finalizers: null } });
    expect((await settled(name)).status.status).toBe('running');
    expect(await map(name)).toBeDefined();
  });

  test("an autoscaler's replicas stay until the manifest's change, and a person's are drift", async () => {
    const server = (image, traits) => [{ name: 'scaled', type: 'server', properties: { image }, traits }];
    const spec = async () => (await cluster.api.get(Deployment, keyOf('scaled'))).spec;
    await deploy('scaled', server('a'));
    await markReady(cluster, 'scaled');
    await settle(fn, 'scaled');
    await cluster.kubectl('scale', 'deployment', 'scaled', '--replicas=4');
    await settle(fn, 'scaled');
    expect((await spec()).replicas).toBe(1);

    const asAutoscaler = ['--subresource=scale', '--field-manager=kube-controller-manager'];
    await patch('deployment', 'scaled', { spec: { replicas: 5 } }, ...asAutoscaler);
    await cluster.kubectl('set', 'image', 'deployment/scaled', 'main=drifted');
    await settle(fn, 'scaled');
    expect(await spec()).toMatchObject({ replicas: 5, template: { spec: { containers: [{ image: 'a' }] } } });
    await deploy('scaled', server('b'));
    expect(await spec()).toMatchObject({ replicas: 5, template: { spec: { containers: [{ image: 'b' }] } } });
    await deploy('scaled', server('b', [{ type: 'copies', properties: { count: 2 } }]));
    expect((await spec()).replicas).toBe(2);
  });

  test.each([
    ['after-the-run', 'note', ConfigMap, { data: { text: 'theirs' } }],
    ['during-the-run', 'server', Deployment, { metadata: { labels: { 'oam.dev/render-hash': 'theirs' } } }],
  ])('a change that keeps coming back %s is repaired ever less often', async (name, type, kind, change) => {
    await deploy(name, [{ name, type }]);
    async function isRepairedBy(runner) {
      await cluster.api.patch(kind, await cluster.api.get(kind, keyOf(name)), change);
      const { body } = await runner.reconcile(keyOf(name));
      return body.writes.some((write) => write.kind === kind.kind);
    }
    const later = await cluster.run(application, { clockOffsetMs: 600_000 });
    // The third repair is dated ahead, so the pause outlasts a slow machine.
    const repairs = [await isRepairedBy(fn), await isRepairedBy(fn), await isRepairedBy(later), await isRepairedBy(fn)];
    expect(repairs).toEqual([true, true, true, false]);
    expect((await settle(fn, name)).outcome).toBe('waiting');
    const { message } = conditionOf(await readApp(cluster, name), 'StateKeep') ?? {};
    if (type === 'note') expect(message).toContain('keeps being changed');
    expect(await isRepairedBy(await cluster.run(application, { clockOffsetMs: 900_000 }))).toBe(true);
  });
});

describe('races', () => {
  test('a spec that goes A, B, A before B is handled deletes nothing', async () => {
    await deploy('aba', [note('aba')]);
    const before = await map('aba');
    await put('aba', [note('aba-other')]);
    await deploy('aba', [note('aba')]);
    expect(await map('aba')).toEqual(before);
    expect((await trackers('aba')).map(({ metadata }) => metadata.name)).toEqual(['aba-v3-default']);
  });

  test('a slow delete spares an object that a newer generation wants again', async () => {
    await deploy('back', [note('back')]);
    const { uid } = (await map('back')).metadata;
    await put('back', [note('back-other')]);
    await interrupt('back', { method: 'DELETE', path: 'configmaps/back' }, () => deploy('back', [note('back')]));
    expect((await map('back')).metadata.uid).toBe(uid);
    expect(await map('back-other')).toBeUndefined();
  });

  test("a slow pass neither collects a newer generation's objects nor reverts them", async () => {
    await deploy('stale', [note('stale', '1')]);
    const newer = () => deploy('stale', [note('stale', '2'), note('stale-new')]);
    await interrupt('stale', { method: 'GET', path: 'resourcetrackers' }, newer);
    expect(proxy.calls.filter(({ method, path }) => method !== 'GET' && path.includes('configmaps'))).toEqual([]);
    expect((await map('stale')).data.text).toBe('2');
  });

  test('a slow create of an old generation is collected', async () => {
    await put('late', [note('late-old')]);
    await interrupt('late', isCreateOf('late-old'), () => deploy('late', [note('late-new')]));
    expect(await map('late-old')).toBeUndefined();
    expect(await trackers('late')).toHaveLength(1);
  });

  test.each(['a create', 'its tracker'])('a deletion that overtakes %s leaves nothing', async (what) => {
    await put('overtaken', [note('overtaken-map')]);
    const match = isCreateOf(what === 'a create' ? 'overtaken-map' : 'overtaken-v1-default');
    await interrupt('overtaken', match, () => remove('overtaken'));
    expect([await readApp(cluster, 'overtaken'), await map('overtaken-map')]).toEqual([undefined, undefined]);
    expect(await trackers('overtaken')).toEqual([]);
  });

  test('a create whose answer was lost holds the deletion only until its deadline', async () => {
    await put('lost', [note('lost-map')]);
    proxy.cut(isCreateOf('lost-map'), { afterLanding: true });
    await slow.reconcile(keyOf('lost'));
    await remove('lost');
    expect(await trackers('lost')).toHaveLength(1);
    await settle(await cluster.run(application, { clockOffsetMs: 120_000 }), 'lost');
    expect([await readApp(cluster, 'lost'), await map('lost-map')]).toEqual([undefined, undefined]);
  });

  test('deleting the current tracker by hand deletes no object', async () => {
    await deploy('untracked', [note('untracked')]);
    const { uid } = (await map('untracked')).metadata;
    await cluster.api.delete(ResourceTracker, (await trackers('untracked'))[0]);
    await settle(fn, 'untracked');
    expect((await map('untracked')).metadata.uid).toBe(uid);
    expect((await trackers('untracked')).map(({ metadata }) => metadata.deletionTimestamp)).toEqual([undefined]);
  });
});

describe('inherited records', () => {
  /** One frame with one uncompressed block, since Node 20 cannot write zstd. */
  function zstdSync(text) {
    const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0, 0, 0, 0]);
    header.writeUInt32LE(Buffer.byteLength(text), 5);
    header.writeUIntLE((Buffer.byteLength(text) << 3) | 1, 9, 3);
    return Buffer.concat([header, Buffer.from(text)]);
  }

  test.each([
    ['gzip', gzipSync],
    ['zstd', zstdSync],
  ])('%s trackers and revisions, with foreign hashes, are taken over without a write', async (type, compress) => {
    const pack = (value) => ({ type, data: compress(JSON.stringify(value)).toString('base64') });
    await deploy(type, [note(type)]);
    const [[tracker], [revision]] = [await trackers(type), await revisions(type)];
    const stub = Object.fromEntries(Object.keys(revision.spec).map((field) => [field, null]));
    await cluster.api.patch(ApplicationRevision, revision, {
      spec: { ...stub, application: { spec: { components: [] } }, compression: pack(revision.spec) },
    });
    await cluster.api.patch(ResourceTracker, tracker, {
      spec: { managedResources: null, compression: pack(tracker.spec.managedResources) },
    });
    await cluster.kubectl('label', 'configmap', type, 'oam.dev/render-hash=theirs', '--overwrite');
    expect((await fn.reconcile(keyOf(type))).body).toMatchObject({ outcome: 'done', writes: [] });
    await remove(type);
    expect(await map(type)).toBeUndefined();
  });

  test('entries marked deleted or skipGC are honoured', async () => {
    await deploy('marked', [note('marked-gone'), note('marked-kept')]);
    const [tracker] = await trackers('marked');
    const managedResources = tracker.spec.managedResources.map((entry) => ({
      ...entry,
      [entry.name === 'marked-gone' ? 'deleted' : 'skipGC']: true,
    }));
    await cluster.api.patch(ResourceTracker, tracker, { spec: { managedResources } });
    await settle(fn, 'marked');
    expect(await map('marked-gone')).toBeUndefined();
    expect((await readApp(cluster, 'marked')).status.appliedResources).toMatchObject([
      { name: 'marked-kept', creator: 'workflow' },
    ]);
    await remove('marked');
    expect((await map('marked-kept')).metadata.labels).not.toHaveProperty(['app.oam.dev/name']);
  });
});
