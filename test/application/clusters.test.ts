import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../../cli/testing/index.ts';
import { ApplicationRevision } from '../../functions/application/kinds.ts';
import { handlesFor, note, OBJECTS, objects } from './dispatch-fixtures.ts';
import { application, ConfigMap, conditionOf, keyOf, namespace, readApp, settle, startWorld } from './fixtures.ts';
import { configMap, ownerOf, policy, ruleFor } from './policies-fixtures.ts';

const world = {};
const { deploy, remove, map, trackers } = handlesFor(world);
let remote;
let proxy;
let byToken;
beforeAll(async () => {
  [world.cluster, remote] = await Promise.all([startWorld(), startCluster()]);
  await remote.kubectl('create', 'serviceaccount', 'hub');
  await remote.kubectl(
    'create',
    'clusterrolebinding',
    'hub',
    '--clusterrole=cluster-admin',
    '--serviceaccount=default:hub',
  );
  const { controlPlane } = remote;
  proxy = await remote.proxy();
  byToken = {
    endpoint: proxy.url,
    'ca.crt': controlPlane.authority.cert,
    token: await controlPlane.tokenFor(keyOf('hub')),
  };
  world.fn = await world.cluster.run(application);
});
afterAll(() => Promise.all([world.cluster?.stop(), remote?.stop()]));

function register(name, type, stringData) {
  const labels = { 'cluster.core.oam.dev/cluster-credential-type': type, name };
  return world.cluster.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, namespace: 'vela-system', labels },
    stringData,
  });
}
const placed = (properties) => ({ policies: [{ name: 'where', type: 'topology', properties }] });
const remoteMap = (name) => remote.api.get(ConfigMap, keyOf(name));
const texts = async (name) => [await map(name), await remoteMap(name)].map((each) => each?.data.text);

test('an Application is deployed across two clusters, updated and deleted, leaving nothing behind', async () => {
  await register('east', 'ServiceAccountToken', byToken);
  const both = placed({ clusters: ['local', 'east'] });
  const { status } = await deploy('wide', [note('stays', '1'), note('goes', '1')], both);
  expect(status.appliedResources.map(({ cluster }) => cluster).sort()).toEqual(['east', 'east', 'local', 'local']);
  expect(await texts('goes')).toEqual(['1', '1']);

  await deploy('wide', [note('stays', '2')], both);
  expect([await texts('stays'), await texts('goes')]).toEqual([
    ['2', '2'],
    [undefined, undefined],
  ]);

  await remote.api.delete(ConfigMap, await remoteMap('stays'));
  const { writes } = (await world.fn.reconcile(keyOf('wide'))).body;
  expect(writes.filter(({ kind }) => kind === 'ConfigMap')).toMatchObject([{ verb: 'create', name: 'stays' }]);

  proxy.fail({}, 503, { times: Number.POSITIVE_INFINITY });
  await remove('wide');
  expect(conditionOf(await readApp(world.cluster, 'wide'), 'Ready').message).toContain('in cluster east');
  proxy.reset();
  await settle(world.fn, 'wide');
  expect(await texts('stays')).toEqual([undefined, undefined]);
  expect(await readApp(world.cluster, 'wide')).toBeUndefined();
  expect([await trackers('wide'), await world.cluster.api.list(ApplicationRevision)]).toEqual([[], []]);
});

test('a cluster is reached by certificate, and once it is detached its objects are left alone', async () => {
  const { server, authority } = remote.controlPlane;
  const { cert, key } = await authority.issueClient('hub', ['system:masters']);
  await register('west', 'X509Certificate', {
    endpoint: server,
    'ca.crt': authority.cert,
    'tls.crt': cert,
    'tls.key': key,
  });
  await deploy('certified', [note('certified')], placed({ clusterLabelSelector: { name: 'west' } }));
  await world.cluster.kubectl('delete', 'secret', 'west', '-n', 'vela-system');
  await remove('certified');
  expect(await readApp(world.cluster, 'certified')).toBeUndefined();
  expect(await texts('certified')).toEqual([undefined, 'hello']);
});

test('a move between two names of one cluster deletes nothing, and a move to another cluster does', async () => {
  await register('near', 'ServiceAccountToken', byToken);
  await register('alias', 'ServiceAccountToken', byToken);
  await deploy('moved', [note('moved')], placed({ clusters: ['near'] }));
  const { uid } = (await remoteMap('moved')).metadata;
  const moved = await deploy('moved', [note('moved')], placed({ clusters: ['alias'] }));
  expect(conditionOf(moved, 'Ready').status).toBe('True');
  expect((await remoteMap('moved')).metadata.uid).toBe(uid);
  await deploy('moved', [note('moved')], placed({ clusters: ['local'] }));
  expect(await texts('moved')).toEqual(['hello', undefined]);
});

test('a Namespace is spared for what is in it under another name of its cluster, and not for a namesake', async () => {
  await world.cluster.apply(OBJECTS);
  await register('near', 'ServiceAccountToken', byToken);
  await register('alias', 'ServiceAccountToken', byToken);
  await deploy('owner', [objects('space', namespace('team'))], placed({ clusters: ['local', 'near'] }));
  await deploy('guest', [note('guest')], placed({ clusters: ['alias'], namespace: 'team' }));
  await remove('owner');
  expect(await remote.kubectl('get', 'namespace', 'team')).toContain('Active');
  expect(await world.cluster.kubectl('get', 'namespace', 'team')).toContain('Terminating');
});

const placedUnder = (clusters, ...policies) => ({ policies: [...placed({ clusters }).policies, ...policies] });
const keep = (name, strategy) => ruleFor('garbage-collect', [name], { strategy });

test.each([
  ['ruled', [keep('ruled', 'onAppDelete')]],
  ['unruled', []],
])('a kept object that moves to another name of its cluster has one manifest: %s', async (name, rules) => {
  await register('near', 'ServiceAccountToken', byToken);
  await register('alias', 'ServiceAccountToken', byToken);
  await deploy(name, [note(name, '1')], placedUnder(['near'], keep(name, 'onAppDelete')));
  const moved = await deploy(name, [note(name, '2')], placedUnder(['alias'], ...rules));
  expect([conditionOf(moved, 'StateKeep'), (await remoteMap(name)).data.text]).toEqual([undefined, '2']);
  const entries = (await trackers(name)).flatMap(({ spec }) => spec.managedResources ?? []);
  expect(entries.map(({ cluster }) => cluster)).toEqual(['alias']);
});

test('a Namespace stays for what was released in it under another name of its cluster, and a namesake goes', async () => {
  await world.cluster.apply(OBJECTS);
  await register('near', 'ServiceAccountToken', byToken);
  await register('alias', 'ServiceAccountToken', byToken);
  const space = objects('space', namespace('attic'));
  const inside = objects('inside', configMap('inside', {}, { namespace: 'attic' }));
  const orphaning = ruleFor('garbage-collect', ['inside'], { propagation: 'orphan' });
  await deploy('attic', [space, { ...inside, dependsOn: ['space'] }], placedUnder(['near'], orphaning));
  await deploy('attic', [space], placedUnder(['alias', 'local']));
  await remove('attic');
  expect(await remote.kubectl('get', 'namespace', 'attic')).toContain('Active');
  expect(await world.cluster.kubectl('get', 'namespace', 'attic')).toContain('Terminating');
});

test('an object that is dropped under two names is released if the record of either says so', async () => {
  await register('near', 'ServiceAccountToken', byToken);
  await register('alias', 'ServiceAccountToken', byToken);
  const orphaning = ruleFor('garbage-collect', ['twice'], { propagation: 'orphan' });
  await deploy('twice', [note('twice')], placedUnder(['near'], orphaning));
  await deploy(
    'twice',
    [note('twice')],
    placedUnder(['alias'], policy('garbage-collect', { keepLegacyResource: true })),
  );
  await deploy('twice', []);
  expect(await texts('twice')).toEqual([undefined, 'hello']);
  expect(ownerOf(await remoteMap('twice'))).toBeUndefined();
});

test('an object that is kept on a cluster which the topology has left is repaired, and released in the end', async () => {
  await register('east', 'ServiceAccountToken', byToken);
  await deploy('left', [note('left')], placedUnder(['east'], keep('left', 'never')));
  await deploy('left', [note('left-here')]);
  await remote.api.patch(ConfigMap, await remoteMap('left'), { data: { text: 'drift' } });
  await settle(world.fn, 'left');
  expect(await texts('left')).toEqual([undefined, 'hello']);
  await remove('left');
  expect(ownerOf(await remoteMap('left'))).toBeUndefined();
});

test('an object on another cluster is shared under either of its names, and only watched if read-only', async () => {
  await register('near', 'ServiceAccountToken', byToken);
  await register('alias', 'ServiceAccountToken', byToken);
  await deploy('first', [note('joint', '1')], placedUnder(['near'], ruleFor('shared-resource', ['joint'])));
  await deploy('second', [note('joint', '2')], placedUnder(['alias'], ruleFor('shared-resource', ['joint'])));
  await deploy('viewer', [note('joint', '3')], placedUnder(['near'], ruleFor('read-only', ['joint'])));
  await remove('viewer');
  expect(await texts('joint')).toEqual([undefined, '1']);
  await remove('first');
  await settle(world.fn, 'second');
  expect(await texts('joint')).toEqual([undefined, '2']);
  await remove('second');
  expect(await remoteMap('joint')).toBeUndefined();
});

test.each([
  ['insecure', 'ServiceAccountToken', { 'ca.crt': '' }, 'has no ca.crt'],
  ['dynamic', 'Dynamic', {}, 'credential type Dynamic is not supported'],
])('a cluster that is %s is refused', async (name, type, changes, message) => {
  proxy.reset();
  await register(name, type, { ...byToken, ...changes });
  const { status } = await deploy(name, [note(name)], placed({ clusters: [name] }));
  expect(JSON.stringify(status)).toContain(message);
  expect(proxy.calls).toEqual([]);
});
