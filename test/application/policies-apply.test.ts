import { describe, expect, test } from 'vitest';
import { ResourceTracker } from '../../functions/application/kinds.ts';
import { note, objects } from './dispatch-fixtures.ts';
import { ConfigMap, conditionOf, keyOf, markReady, readApp } from './fixtures.ts';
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

const drop = async (name) => world.cluster.api.delete(ConfigMap, await map(name));
const holding = (...list) => [objects('all', ...list)];

describe('apply-once', () => {
  const once = under(policy('apply-once', { enable: true }));
  const leaving = (name, path, affect) =>
    under(ruleFor('apply-once', [name], { strategy: { path, affect } }, { enable: true }));

  test('alone, it stores no manifest and repairs nothing, and an update still drops only our keys', async () => {
    const secret = (stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'once' }, stringData });
    await deploy('once', holding(secret({ a: 'hunter2', b: 'b' })), once);
    await patch('secret', 'once', { stringData: { b: 'drift', theirs: 'x' } });
    expect((await settled('once')).status.status).toBe('running');
    const drifted = await get('secret', 'once');
    expect(atob(drifted.data.b)).toBe('drift');
    expect(JSON.stringify([await trackers('once'), drifted.metadata])).not.toMatch(/hunter2|aHVudGVyMg|"raw"/);
    await deploy('once', holding(secret({ b: 'b' })), once);
    expect((await get('secret', 'once')).data).toEqual({ b: btoa('b'), theirs: btoa('x') });
  });

  test('an unnamed object that KubeVela named keeps its name', async () => {
    const components = (text) => holding(configMap('named'), configMap(undefined, { text }));
    await deploy('named', components('a'), once);
    const [tracker] = await trackers('named');
    const [main, extra] = tracker.spec.managedResources;
    const name = 'all-auxiliaryworkload-5d8f7c';
    await world.cluster.apply(configMap(name, { text: 'a' }, { labels: (await map(extra.name)).metadata.labels }));
    await drop(extra.name);
    await world.cluster.api.patch(ResourceTracker, tracker, { spec: { managedResources: [main, { ...extra, name }] } });
    expect((await settled('named')).status.status).toBe('running');
    await deploy('named', components('b'), once);
    expect([(await map(name)).data.text, await map(extra.name)]).toEqual(['b', undefined]);
  });

  test('a Job that has expired is healthy, and does not run again', async () => {
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/job' }] } };
    const job = objects('job', { apiVersion: 'batch/v1', kind: 'Job', spec: { ttlSecondsAfterFinished: 0, template } });
    await deploy('job', [job], once);
    await world.cluster.kubectl('delete', 'job', 'job');
    expect((await settled('job')).status.status).toBe('running');
    expect((await deploy('job', [job, note('job-note')], once)).status.status).toBe('running');
    expect(await world.cluster.kubectl('get', 'jobs', '-o', 'name')).toBe('');
  });

  test.each([
    ['undone', []],
    ['undone-kept', [ruleFor('garbage-collect', ['undone-kept'], { strategy: 'never' })]],
  ])('a slow update does not land after its edit was taken back: %s', async (name, more) => {
    const version = (text) => [name, [note(name, text)], under(...once.policies, ...more)];
    await deploy(...version('a'));
    await put(...version('b'));
    await interrupt(name, isWrite('PATCH', name), () => deploy(...version('a')));
    expect((await map(name)).data.text).toBe('a');
  });

  test('the named fields keep their live values, and the others are repaired and updated', async () => {
    const server = (image) => [{ name: 'web', type: 'server', properties: { image } }];
    const policies = leaving('web', ['spec.template.spec.containers[0].image', 'spec.paused']);
    await deploy('web', server('example.com/a'), policies);
    await markReady(world.cluster, 'web');
    await settled('web');
    await world.cluster.kubectl('set', 'image', 'deployment/web', 'main=example.com/hotfix');
    await patch('deployment', 'web', { spec: { replicas: 5 } });
    await settled('web');
    const kept = { replicas: 1, template: { spec: { containers: [{ image: 'example.com/hotfix' }] } } };
    expect((await get('deployment', 'web')).spec).toMatchObject(kept);
    await deploy('web', server('example.com/b'), policies);
    const labels = { 'app.oam.dev/appRevision': 'web-v2' };
    expect(await get('deployment', 'web')).toMatchObject({ metadata: { labels }, spec: kept });
  });

  test.each([
    ['always', '*', 'drift', 'drift', false],
    ['onStateKeep', '*', 'drift', 'new', false],
    ['onStateKeep', 'data.text', 'drift', 'new', true],
    ['onUpdate', 'data.text', 'hello', 'new', true],
  ])('affect %s, path %s', async (affect, path, afterRepair, afterUpdate, comesBack) => {
    const name = `${affect.toLowerCase()}-${path.length}`;
    await deploy(name, [note(name)], leaving(name, [path], affect));
    await patch('configmap', name, { data: { text: 'drift' } });
    await settled(name);
    expect((await map(name)).data.text).toBe(afterRepair);
    await deploy(name, [note(name, 'new')], leaving(name, [path], affect));
    expect((await map(name)).data.text).toBe(afterUpdate);
    await drop(name);
    await settled(name);
    expect((await map(name)) !== undefined).toBe(comesBack);
  });
});

describe('shared-resource', () => {
  /** The Application `<object>-<who>`, which wants its own name in the object. */
  const sharer = (name, who, ...more) => [
    `${name}-${who}`,
    holding(configMap(name, { who })),
    under(ruleFor('shared-resource', [name]), ...more),
  ];
  async function stateOf(name) {
    const object = await map(name);
    const sharers = object?.metadata.annotations?.['app.oam.dev/shared-by']?.replaceAll(`default/${name}-`, '');
    return object && { who: object.data.who, owner: ownerOf(object)?.slice(name.length + 1), sharers };
  }

  test('only the owner writes, it hands over when it leaves, and the last deletes', async () => {
    for (const who of 'abc') expect((await deploy(...sharer('pie', who))).status.status).toBe('running');
    await patch('configmap', 'pie', { data: { who: 'drift' } });
    await settled('pie-b');
    expect(await stateOf('pie')).toEqual({ who: 'drift', owner: 'a', sharers: 'a,b,c' });
    await settled('pie-a');
    expect(await stateOf('pie')).toEqual({ who: 'a', owner: 'a', sharers: 'a,b,c' });
    await deploy('pie-b', []);
    await remove('pie-a');
    await settled('pie-c');
    expect(await stateOf('pie')).toEqual({ who: 'c', owner: 'c', sharers: 'c' });
    await remove('pie-c');
    expect(await stateOf('pie')).toBeUndefined();
  });

  test('an object is not joined whose owner does not share it, or that has none', async () => {
    await deploy(...sharer('mine', 'a'));
    await deploy('mine-a', holding(configMap('mine', { who: 'a' })));
    await world.cluster.apply(configMap('nobodys', { who: 'nobody' }));
    const before = [await map('mine'), await map('nobodys')];
    expect(statusText(await deploy(...sharer('mine', 'b')))).toContain('default/mine-a, which does not share it');
    expect(statusText(await deploy(...sharer('nobodys', 'b')))).toContain('is not managed by any application');
    await remove('mine-b');
    await remove('nobodys-b');
    expect([await map('mine'), await map('nobodys')]).toEqual(before);
  });

  test('what one sharer never deletes, the last does not delete either', async () => {
    await deploy(...sharer('heirloom', 'a', ruleFor('garbage-collect', ['heirloom'], { strategy: 'never' })));
    await deploy(...sharer('heirloom', 'b'));
    await remove('heirloom-a');
    await remove('heirloom-b');
    expect(await stateOf('heirloom')).toEqual({ who: 'a' });
  });

  test('when both create, the loser joins', async () => {
    await put(...sharer('tie', 'a'));
    await interrupt('tie-a', isWrite('POST', 'tie'), () => deploy(...sharer('tie', 'b')));
    expect(await stateOf('tie')).toEqual({ who: 'b', owner: 'b', sharers: 'b,a' });
    expect((await readApp(world.cluster, 'tie-a')).status.status).toBe('running');
  });

  test('one that joins while the last is deleting gets the very object', async () => {
    await deploy(...sharer('baton', 'a'));
    const { uid } = (await map('baton')).metadata;
    await condemn('baton-a');
    await interrupt('baton-a', isWrite('DELETE', 'baton'), () => deploy(...sharer('baton', 'b')));
    expect(await stateOf('baton')).toMatchObject({ owner: 'b', sharers: 'b' });
    expect((await map('baton')).metadata.uid).toBe(uid);
  });

  test('one that joins too late creates it', async () => {
    await deploy(...sharer('missed', 'a'));
    await put(...sharer('missed', 'b'));
    await interrupt('missed-b', isWrite('PATCH', 'missed'), () => remove('missed-a'));
    expect(await stateOf('missed')).toEqual({ who: 'b', owner: 'b', sharers: 'b' });
  });

  test.each(['ab', 'ba'])('when both leave at once it is deleted (%s)', async ([slow, quick]) => {
    const name = `exit-${slow}`;
    for (const who of 'ab') await deploy(...sharer(name, who));
    await condemn(`${name}-${slow}`);
    await interrupt(`${name}-${slow}`, isWrite('PATCH', name), () => remove(`${name}-${quick}`));
    expect(await stateOf(name)).toBeUndefined();
  });

  test('a slow join leaves no deleted Application among the sharers', async () => {
    await deploy(...sharer('ghost', 'a'));
    await put(...sharer('ghost', 'b'));
    await interrupt('ghost-b', isWrite('PATCH', 'ghost'), () => remove('ghost-b'));
    expect(await stateOf('ghost')).toEqual({ who: 'a', owner: 'a', sharers: 'a' });
  });
});

describe('take-over', () => {
  test("adopts what is selected and no Application's, and nothing else", async () => {
    await world.cluster.api.create(ConfigMap, configMap('stray', { text: 'old', theirs: 'x' }));
    await world.cluster.api.create(ConfigMap, configMap('unselected'));
    await deploy('holder', [note('held')]);
    const before = [await map('held'), await map('unselected')];
    const components = ['stray', 'held', 'unselected'].map((name) => note(name));
    await deploy('taker', components, under(ruleFor('take-over', ['stray', 'held'])));
    expect((await map('stray')).data).toEqual({ text: 'hello', theirs: 'x' });
    await remove('taker');
    expect([await map('held'), await map('unselected'), await map('stray')]).toEqual([...before, undefined]);
  });

  test('adopts again what an Application of the same name and spec released', async () => {
    const never = ruleFor('garbage-collect', ['again'], { strategy: 'never' });
    const spec = ['again', [note('again')], under(never, ruleFor('take-over', ['again']))];
    await deploy(...spec);
    await remove('again');
    await deploy(...spec);
    expect(ownerOf(await map('again'))).toBe('again');
  });
});

describe('read-only', () => {
  const viewing = (name) => under(ruleFor('read-only', [name]));

  test("another's object is judged, never written, and never created", async () => {
    expect(statusText(await deploy('early', [note('view')], viewing('view')))).toContain(
      'read-only and does not exist',
    );
    const [before] = await world.cluster.apply(configMap('view', { text: 'theirs' }));
    expect((await deploy('view', [note('view')], viewing('view'))).status.status).toBe('running');
    expect(await map('view')).toEqual(before);
    await drop('view');
    expect(conditionOf(await settled('view'), 'StateKeep').message).toContain('read-only and does not exist');
    expect(await map('view')).toBeUndefined();
  });

  test.each([
    ['deleted', (name) => deploy(name, [note(name, 'new')], viewing(name))],
    ['dropped-with-its-rule', (name) => deploy(name, [note(name)], viewing(name)).then(() => deploy(name, []))],
    ['dropped-as-its-rule-comes', (name) => deploy(name, [], viewing(name))],
    ['unseen', (name) => put(name, [note(name)], viewing(name))],
  ])('an object of our own is left just as it is: %s', async (name, edit) => {
    await deploy(name, [note(name)]);
    const before = await map(name);
    await edit(name);
    await remove(name);
    expect([await map(name), await readApp(world.cluster, name)]).toEqual([before, undefined]);
  });

  test("an entry that KubeVela recorded is not repaired, and is safe after its rule's removal", async () => {
    await deploy('inherited', [note('inherited')]);
    const [{ spec }] = await trackers('inherited');
    await deploy('inherited', [note('inherited')], viewing('inherited'));
    await world.cluster.api.patch(ResourceTracker, (await trackers('inherited'))[0], {
      metadata: { annotations: { 'zeroloop.dev/read-only': null } },
      spec: { managedResources: spec.managedResources },
    });
    await patch('configmap', 'inherited', { data: { text: 'drift' } });
    await settled('inherited');
    await deploy('inherited', []);
    expect((await map('inherited')).data.text).toBe('drift');
  });
});

describe('resource-update', () => {
  const updating = (name, strategy, ...more) => under(ruleFor('resource-update', [name], { strategy }), ...more);
  const frozen = (name, data) => holding(configMap(name, data, {}, { immutable: true }));
  const recreating = (name, ...more) => updating(name, { recreateFields: ['data.key'] }, ...more);

  test('replace removes what others added, and leaves what the server fills in', async () => {
    const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'whole' }, spec: { ports: [{ port: 80 }] } };
    const version = (a) => ['whole', holding(configMap('whole', { a }), service), updating('whole', { op: 'replace' })];
    await deploy(...version('1'));
    const { clusterIP } = (await get('service', 'whole')).spec;
    await patch('configmap', 'whole', { metadata: { labels: { theirs: 'x' } }, data: { theirs: 'x' } });
    expect(conditionOf(await settled('whole'), 'StateKeep')).toBeUndefined();
    expect((await map('whole')).data).toEqual({ a: '1' });
    expect((await map('whole')).metadata.labels.theirs).toBe('x');
    await deploy(...version('2'));
    expect((await map('whole')).metadata.labels.theirs).toBeUndefined();
    expect((await get('service', 'whole')).spec.clusterIP).toBe(clusterIP);
  });

  test('only a change of a named field recreates, and only if the new manifest is acceptable', async () => {
    await deploy('re', frozen('re', { key: '1' }), recreating('re'));
    const { uid } = (await map('re')).metadata;
    expect(statusText(await deploy('re', frozen('re', { key: '1', other: 'x' }), recreating('re')))).toContain(
      'immutable',
    );
    expect(statusText(await deploy('re', frozen('re', { key: '2', 'a b': '' }), recreating('re')))).toContain('a b');
    expect((await map('re')).metadata.uid).toBe(uid);
    expect((await deploy('re', frozen('re', { key: '2' }), recreating('re'))).status.status).toBe('running');
    expect((await map('re')).data).toEqual({ key: '2' });
  });

  test('what the server adds to a named field is no change', async () => {
    const containers = (image) => [{ name: 'main', image, resources: { limits: { cpu: '0.5' } } }];
    const job = (image) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      spec: { template: { spec: { restartPolicy: 'Never', containers: containers(image) } } },
    });
    const policies = updating('task', { recreateFields: ['spec.template'] });
    const uidAfter = async (...components) => {
      expect((await deploy('task', components, policies)).status.status).toBe('running');
      return (await get('job', 'task')).metadata.uid;
    };
    const uid = await uidAfter(objects('task', job('example.com/a')));
    expect(await uidAfter(objects('task', job('example.com/a')), note('task-note'))).toBe(uid);
    expect(await uidAfter(objects('task', job('example.com/b')))).not.toBe(uid);
  });

  test.each([
    ['kept', 'a policy keeps it', ruleFor('garbage-collect', ['kept'], { strategy: 'never' })],
    ['joint', 'other applications share it', ruleFor('shared-resource', ['joint'])],
    ['foreign', 'it has yet to be taken over', ruleFor('take-over', ['foreign'])],
  ])('a %s object is not recreated', async (name, why, other) => {
    if (name === 'foreign') await world.cluster.apply(configMap(name, { key: '1' }, {}, { immutable: true }));
    else await deploy(name, frozen(name, { key: '1' }), under(other));
    if (name === 'joint') await deploy('partner', frozen(name, { key: '1' }), under(other));
    const before = await map(name);
    expect(statusText(await deploy(name, frozen(name, { key: '2' }), recreating(name, other)))).toContain(why);
    expect(await map(name)).toEqual(before);
  });

  test('a Namespace is changed in place', async () => {
    const space = (tier) =>
      holding({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'room', labels: { tier } } });
    for (const tier of 'ab')
      await deploy('room', space(tier), updating('room', { recreateFields: ['metadata.labels.tier'] }));
    expect(await get('namespace', 'room')).toMatchObject({
      metadata: { labels: { tier: 'b' } },
      status: { phase: 'Active' },
    });
  });

  test('the delete spares an object that has changed hands since it was read', async () => {
    await deploy('swap', frozen('swap', { key: '1' }), recreating('swap'));
    await put('swap', frozen('swap', { key: '2' }), recreating('swap'));
    const labels = { 'app.oam.dev/name': 'winner' };
    await interrupt('swap', isWrite('DELETE', 'swap'), () => patch('configmap', 'swap', { metadata: { labels } }));
    expect((await map('swap')).data.key).toBe('1');
  });

  test('a slow delete does not land after its edit was taken back', async () => {
    const version = (key) => ['regret', frozen('regret', { key }), recreating('regret')];
    await deploy(...version('1'));
    const { uid } = (await map('regret')).metadata;
    await put(...version('2'));
    await interrupt('regret', isWrite('DELETE', 'regret'), () => deploy(...version('1')));
    expect(await map('regret')).toMatchObject({ metadata: { uid }, data: { key: '1' } });
  });

  test('a pass that dies between the delete and the create is made good', async () => {
    await deploy('half', frozen('half', { key: '1' }), recreating('half'));
    await put('half', frozen('half', { key: '2' }), recreating('half'));
    world.proxy.cut(isWrite('POST', 'half'), { times: Number.POSITIVE_INFINITY });
    await world.slow.reconcile(keyOf('half'));
    expect(await map('half')).toBeUndefined();
    await settled('half');
    expect((await map('half')).data.key).toBe('2');
  });
});
