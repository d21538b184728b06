import { describe, expect, test } from 'vitest';
import { Application, ApplicationRevision, ResourceTracker } from '../../functions/application/kinds.ts';
import { note, objects } from './dispatch-fixtures.ts';
import { app, ConfigMap, conditionOf, keyOf, namespace, readApp } from './fixtures.ts';
import {
  configMap,
  isWrite,
  ownerOf,
  policy,
  ruleFor,
  statusText,
  under,
  usePolicyWorld,
} from './policies-fixtures.ts';

const { world, put, deploy, remove, map, trackers, settled, condemn, get, patch, interrupt } = usePolicyWorld();

const GC = 'garbage-collect';
const keep = (name, strategy) => ruleFor(GC, [name], { strategy });
const listed = async (name) =>
  Object.fromEntries(
    (await trackers(name)).map(({ metadata, spec }) => [
      metadata.name,
      (spec.managedResources ?? []).map((one) => one.name),
    ]),
  );
const drop = async (name) => world.cluster.api.delete(ConfigMap, await map(name));
const isReleased = (object) => !!object && !object.metadata.deletionTimestamp && ownerOf(object) === undefined;
/** As KubeVela records an orphan. */
function forgetSkipGC(tracker) {
  const managedResources = tracker.spec.managedResources.map(({ skipGC: _, ...entry }) => entry);
  return world.cluster.api.patch(ResourceTracker, tracker, { spec: { managedResources } });
}

describe('rules', () => {
  test('each strategy and propagation decides when an object goes, and whether it is deleted', async () => {
    const rules = Object.entries({
      update: { strategy: 'onAppUpdate' },
      delete: { strategy: 'onAppDelete' },
      never: { strategy: 'never' },
      orphan: { propagation: 'orphan' },
      cascading: { propagation: 'cascading' },
    }).map(([name, rule]) => ({ selector: { componentNames: [`s-${name}`] }, ...rule }));
    const names = rules.map(({ selector }) => selector.componentNames[0]);
    const owners = () =>
      Promise.all(names.map((name) => map(name).then((one) => (one ? (ownerOf(one) ?? '') : 'gone'))));
    await deploy(
      's',
      names.map((name) => note(name)),
      under(policy(GC, { rules })),
    );
    const root = (await trackers('s')).find(({ spec }) => spec.type === 'root');
    expect(root).toMatchObject({ metadata: { name: 's-default' }, spec: { applicationGeneration: 0 } });
    expect(root.spec.managedResources.map(({ name, skipGC }) => [name, skipGC])).toEqual([
      ['s-delete', undefined],
      ['s-never', true],
    ]);

    // The rules go in the same edit, and still hold.
    await deploy('s', [note('s-other')]);
    expect(await owners()).toEqual(['gone', 's', 's', '', 'gone']);
    await remove('s');
    expect(await owners()).toEqual(['gone', 'gone', '', '', 'gone']);
    expect(await trackers('s')).toEqual([]);
  });

  test('an object moves to the root tracker and back as its rule comes and goes', async () => {
    await deploy('move', [note('move')]);
    const { uid } = (await map('move')).metadata;
    await deploy('move', [note('move', 'two')], under(keep('move', 'never')));
    expect(await listed('move')).toEqual({ 'move-default': ['move'], 'move-v2-default': [] });
    await deploy('move', [note('move', 'three')]);
    expect(await listed('move')).toEqual({ 'move-default': [], 'move-v3-default': ['move'] });
    expect(await map('move')).toMatchObject({ metadata: { uid }, data: { text: 'three' } });
    await remove('move');
    expect(await map('move')).toBeUndefined();
  });

  test('a rule counts that comes with the edit that drops its component', async () => {
    await deploy('late', [note('late')]);
    await deploy('late', [], under(keep('late', 'onAppDelete')));
    expect(ownerOf(await map('late'))).toBe('late');
    await remove('late');
    expect(await map('late')).toBeUndefined();
  });

  test('a rule counts that no pass saw before the deletion, even in a refused Application', async () => {
    await deploy('last', [note('last'), note('last-gone')]);
    await put(
      'last',
      [note('last')],
      under(keep('last', 'never'), policy('env-binding', {}), policy('apply-once', { x: 1 })),
    );
    await remove('last');
    expect(isReleased(await map('last'))).toBe(true);
    expect([await map('last-gone'), await readApp(world.cluster, 'last')]).toEqual([undefined, undefined]);
  });

  test.each([
    ['at-once', []],
    ['in-turn', ['keeper']],
  ])("another component's manifest does not end the protection of an object: %s", async (name, dependsOn) => {
    const components = [objects('keeper', configMap(name)), { ...objects('user', configMap(name)), dependsOn }];
    const rules = [{ selector: { componentNames: ['keeper'] }, strategy: 'never' }];
    await deploy(name, components, under(policy(GC, { rules })));
    await remove(name);
    expect(await map(name)).toSatisfy(isReleased);
  });

  test("an orphan that KubeVela recorded is safe after its rule's removal", async () => {
    await deploy('waif', [note('waif')], under(ruleFor(GC, ['waif'], { propagation: 'orphan' })));
    await forgetSkipGC((await trackers('waif'))[0]);
    await settled('waif');
    await deploy('waif', []);
    expect(await map('waif')).toSatisfy(isReleased);
  });

  test('deleting the root tracker by hand collects only what no rule keeps any more', async () => {
    const both = ruleFor(GC, ['root-kept', 'root-gone'], { strategy: 'onAppDelete' });
    await deploy('root', [note('root-kept'), note('root-gone')], under(both));
    await deploy('root', [note('root-kept')], under(keep('root-kept', 'onAppDelete')));
    const { uid } = (await map('root-kept')).metadata;
    await world.cluster.kubectl('delete', 'resourcetracker', 'root-default', '--wait=false');
    expect((await settled('root')).status.status).toBe('running');
    expect([(await map('root-kept')).metadata.uid, await map('root-gone')]).toEqual([uid, undefined]);
  });

  test('an update that waits for approval loses nothing, and its rule counts at a deletion', async () => {
    await deploy('gate', [note('gate')], under(keep('gate', 'onAppDelete')));
    const workflow = { steps: [{ name: 'approve', type: 'suspend' }] };
    const waiting = await deploy('gate', [note('gate', 'new')], { workflow, ...under(keep('gate', 'never')) });
    expect([waiting.status.status, (await map('gate')).data.text]).toEqual(['workflowSuspending', 'hello']);
    await remove('gate');
    expect(isReleased(await map('gate'))).toBe(true);
  });

  test("a slow pass does not put its manifest in the root tracker after a later version's", async () => {
    const version = (text) => ['slow', [note('slow', text)], under(keep('slow', 'onAppDelete'))];
    await deploy(...version('a'));
    await put(...version('b'));
    await interrupt('slow', isWrite('PATCH', 'slow-default'), () => deploy(...version('a')));
    expect((await map('slow')).data.text).toBe('a');
  });

  test('a slow create of an object in the root tracker is collected after the deletion', async () => {
    await put('racer', [note('racer-map')], under(keep('racer-map', 'onAppDelete')));
    await interrupt('racer', isWrite('POST', 'racer-map'), () => remove('racer'));
    expect([await map('racer-map'), await trackers('racer')]).toEqual([undefined, []]);
  });
});

describe('a Namespace', () => {
  const space = (name) => objects('space', namespace(name));
  const inside = (name) => objects('inside', configMap('inside', {}, { namespace: name }));

  test.each([
    ['never', { strategy: 'never' }, []],
    ['orphan-together', { propagation: 'orphan' }, [() => []]],
    ['orphan-earlier', { propagation: 'orphan' }, [(name) => [space(name)]]],
  ])('stays for an object that is kept: %s', async (name, rule, edits) => {
    await deploy(name, [space(name), inside(name)], under(ruleFor(GC, ['inside'], rule)));
    for (const edit of edits) await deploy(name, edit(name));
    await remove(name);
    expect(await readApp(world.cluster, name)).toBeUndefined();
    expect([await get('namespace', name), await map('inside', name)].map(isReleased)).toEqual([true, true]);
  });

  test('stays for the Application itself', async () => {
    await world.cluster.apply(namespace('home'));
    for (const components of [[space('home')], []]) {
      const spec = { components, ...under(ruleFor('take-over', ['home'])) };
      await world.cluster.apply(app('lodger', spec, { namespace: 'home' }));
      await world.fn.reconcile(keyOf('lodger', 'home'));
      expect(ownerOf(await get('namespace', 'home'))).toBe(components[0] && 'lodger');
    }
    expect(await get('namespace', 'home')).toSatisfy(isReleased);
  });

  test('stays for a read-only object', async () => {
    await deploy('viewed', [space('viewed')]);
    await world.cluster.apply(configMap('inside', {}, { namespace: 'viewed' }));
    await deploy('viewed', [space('viewed'), inside('viewed')], under(ruleFor('read-only', ['inside'])));
    await remove('viewed');
    expect(isReleased(await get('namespace', 'viewed'))).toBe(true);
  });

  test('that is shared stays for what an earlier sharer kept in it', async () => {
    const shared = ruleFor('shared-resource', ['common']);
    await deploy('keeper', [space('common'), inside('common')], under(shared, keep('inside', 'never')));
    await deploy('heir', [space('common')], under(shared));
    await remove('keeper');
    await remove('heir');
    expect(isReleased(await get('namespace', 'common'))).toBe(true);
  });

  test('that is shared is deleted when its sharers leave together', async () => {
    for (const name of ['left', 'right']) {
      const own = objects('own', configMap(name, {}, { namespace: 'both' }));
      await deploy(name, [space('both'), own], under(ruleFor('shared-resource', ['both'])));
    }
    await condemn('left');
    await interrupt('left', isWrite('PATCH', 'left-v1-default'), () => remove('right'));
    expect((await get('namespace', 'both')).metadata.deletionTimestamp).toBeDefined();
  });
});

test('a CRD stays for an object of its kind that was released earlier', async () => {
  const schema = { openAPIV3Schema: { type: 'object' } };
  const crd = objects('kind', {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'relics.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Relic', plural: 'relics' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const { kubectl } = world.cluster;
  await kubectl('create', 'clusterrole', 'relics', '--verb=*', '--resource=*.example.com,*.apiextensions.k8s.io');
  await kubectl('create', 'clusterrolebinding', 'relics', '--clusterrole=relics', '--group=system:serviceaccounts');
  const relic = { ...objects('relic', { apiVersion: 'example.com/v1', kind: 'Relic' }), dependsOn: ['kind'] };
  await deploy('museum', [crd, relic], under(ruleFor(GC, ['relic'], { propagation: 'orphan' })));
  await deploy('museum', [crd]);
  await remove('museum');
  expect([await get('crd', 'relics.example.com'), await get('relic', 'relic')].map(isReleased)).toEqual([true, true]);
});

describe('settings', () => {
  test('keepLegacyResource keeps a tracker for as long as it is the last to list an object', async () => {
    const legacy = under(policy(GC, { keepLegacyResource: true }));
    for (const name of ['old-1', 'old-2', 'old-3', 'old-4']) await deploy('old', [note('old'), note(name)], legacy);
    expect(await trackers('old')).toHaveLength(4);

    await drop('old-1');
    await world.cluster.api.delete(ResourceTracker, (await trackers('old'))[1]);
    await settled('old');
    expect(Object.keys(await listed('old'))).toEqual(['old-v3-default', 'old-v4-default']);
    expect(await map('old-2')).toBeUndefined();
    await deploy('old', [note('old'), note('old-3')], legacy);
    expect(Object.keys(await listed('old'))).toEqual(['old-v4-default', 'old-v5-default']);
    expect(ownerOf(await map('old-4'))).toBe('old');
    await remove('old');
    expect(await Promise.all(['old', 'old-3', 'old-4'].map((name) => map(name)))).toEqual(Array(3).fill(undefined));
  });

  test.each([
    [true, undefined],
    [false, 'hello'],
  ])('continueOnFailure: %s spares what a failed run may still want', async (continueOnFailure, expected) => {
    const name = `fail-${continueOnFailure}`;
    await deploy(name, [note(name), note(`${name}-dropped`)]);
    const failing = await deploy(name, [note(name, 7)], under(policy(GC, { continueOnFailure })));
    const workflow = { status: 'failed', finished: true, terminated: true };
    await world.cluster.api.patchStatus(Application.unchecked, failing, { workflow });
    expect((await settled(name)).status.status).toBe('workflowFailed');
    expect((await map(`${name}-dropped`))?.data.text).toBe(expected);
    expect((await map(name)).data.text).toBe('hello');
    await deploy(name, []);
    expect(await map(name)).toBeUndefined();
  });

  test.each([
    ['deleted', (name) => remove(name)],
    ['dropped', (name, ordered) => deploy(name, [], ordered)],
  ])('order: dependency waits for the dependents of what is %s', async (name, letGo) => {
    const ordered = under(policy(GC, { order: 'dependency' }), policy(GC, { applicationRevisionLimit: 0 }, 'limit'));
    const [base, middle, top, apart] = ['base', 'middle', 'top', 'apart'].map((part) => `${name}-${part}`);
    const chain = [note(base), { ...note(middle), dependsOn: [base] }, { ...note(top), dependsOn: [middle] }];
    await deploy(name, [...chain, note(apart)], ordered);
    await patch('configmap', top, { metadata: { finalizers: ['example.com/hold'] } });
    await letGo(name, ordered);
    expect(conditionOf(await settled(name), 'Ready').message).toContain(top);
    for (const waiting of [base, middle]) expect((await map(waiting)).metadata.deletionTimestamp).toBeUndefined();
    expect(await map(apart)).toBeUndefined();

    await patch('configmap', top, { metadata: { finalizers: null } });
    await world.slow.reconcile(keyOf(name));
    const deletes = world.proxy.calls.filter(({ method, path }) => method === 'DELETE' && path.includes('configmaps'));
    expect(deletes.map(({ path }) => path.split('/').at(-1))).toEqual([middle, base]);
  });

  test('applicationRevisionLimit counts those beside the one in use', async () => {
    const limit = under(policy(GC, { applicationRevisionLimit: 1 }));
    for (const text of 'abc') await deploy('few', [note('few', text)], limit);
    const revisions = await world.cluster.api.list(ApplicationRevision, { labels: { 'app.oam.dev/name': 'few' } });
    expect(revisions.map(({ metadata }) => metadata.name)).toEqual(['few-v2', 'few-v3']);
  });
});

describe('a malformed rule', () => {
  test('is reported before anything is written, and holds no deletion that can lose nothing', async () => {
    const wrong = await deploy('typo', [note('typo')], under(keep('typo', 'Never')));
    expect(conditionOf(wrong, 'Parsed').message).toContain('rules[0].strategy: must be one of onAppUpdate,');
    expect([await map('typo'), await trackers('typo')]).toEqual([undefined, []]);
    await remove('typo');
    expect(await readApp(world.cluster, 'typo')).toBeUndefined();
  });

  test.each([GC, 'shared-resource', 'read-only'])('of %s holds the deletion until it is mended', async (type) => {
    await deploy(type, [note(type)]);
    await put(type, [note(type)], under(policy(type, { rule: [] })));
    await remove(type);
    expect(statusText(await readApp(world.cluster, type))).toMatch(
      /deletion is held.*policies\[0\].*unknown field rule/,
    );
    expect(ownerOf(await map(type))).toBe(type);
    await patch('application', type, { spec: { policies: [keep(type, 'never')] } });
    expect(await settled(type)).toBeUndefined();
    expect(isReleased(await map(type))).toBe(true);
  });
});

test("a deletion honours the published revision's rules, and the spec's", async () => {
  const components = ['pub-a', 'pub-b', 'pub-c'].map((name) => note(name));
  await deploy('pub', components, under(keep('pub-a', 'never')));
  await forgetSkipGC((await trackers('pub')).find(({ spec }) => spec.type === 'root'));
  const annotations = { 'app.oam.dev/publishVersion': 'one' };
  await world.cluster.apply(app('pub', { components, ...under(keep('pub-b', 'never')) }, { annotations }));
  await remove('pub');
  expect([await map('pub-a'), await map('pub-b')].map(isReleased)).toEqual([true, true]);
  expect(await map('pub-c')).toBeUndefined();
});
