import { afterAll, beforeAll, expect, test } from 'vitest';
import { ResourceTracker } from '../../functions/application/kinds.ts';
import { statusFieldsSeenBy } from '../../functions/application/rest/status-fields.ts';
import { handlesFor, note, OBJECTS, objects } from './dispatch-fixtures.ts';
import {
  app,
  application,
  ConfigMap,
  conditionOf,
  define,
  keyOf,
  markReady,
  readApp,
  settle,
  startWorld,
} from './fixtures.ts';
import { ruleFor, under } from './policies-fixtures.ts';

const NOTE = 'zeroloop.dev/at-rest';
const world = {};
const { deploy, map, trackers } = handlesFor(world);
/** It cannot render or judge, so it shows whether a pass tried to. */
let withoutCue;
beforeAll(async () => {
  world.cluster = await startWorld();
  world.fn = await world.cluster.run(application);
  withoutCue = await world.cluster.run(application, { env: { ZEROLOOP_CUE: '/nowhere/cue' } });
});
afterAll(() => world.cluster?.stop());

const pass = async (name, fn = world.fn) => (await fn.reconcile(keyOf(name))).body;
const server = (name, more) => ({ name, type: 'server', ...more });
const patchStatus = (name, status) =>
  world.cluster.kubectl(
    'patch',
    'deployment',
    name,
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status }),
  );

async function running(name, component = server(name)) {
  await deploy(name, [component]);
  await markReady(world.cluster, name);
  expect((await pass(name)).outcome).toBe('done');
}

async function expectAtRest(name) {
  expect(await pass(name, withoutCue)).toMatchObject({ outcome: 'done', writes: [] });
}

test('the pass that finishes a run leaves the next nothing to evaluate, until a field that a rule reads changes', async () => {
  await running('calm');
  await expectAtRest('calm');
  await patchStatus('calm', { collisionCount: 3 });
  await expectAtRest('calm');

  await patchStatus('calm', { readyReplicas: 0 });
  await pass('calm');
  expect((await readApp(world.cluster, 'calm')).status).toMatchObject({
    status: 'unhealthy',
    services: [{ message: 'ready: 0' }],
  });
  await expectAtRest('calm');
});

test('drift and a deleted object are still repaired', async () => {
  const { api } = world.cluster;
  await deploy('kept', [note('kept')]);
  await expectAtRest('kept');
  await api.patch(ConfigMap, await map('kept'), { data: { text: 'drifted' } });
  await pass('kept');
  expect((await map('kept')).data.text).toBe('hello');

  await api.delete(ConfigMap, await map('kept'));
  await pass('kept');
  expect((await map('kept')).data.text).toBe('hello');
});

test.each([
  ['changed', 'vela-system'],
  ['shadowed', 'default'],
])("a trait's definition that is %s is evaluated", async (name, namespace) => {
  await world.cluster.apply(define('Trait', name, 'patch: data: more: "yes"'));
  await deploy(name, [{ ...note(name), traits: [{ type: name }] }]);
  await expectAtRest(name);
  await world.cluster.apply(define('Trait', name, 'errs: ["broken"]', {}, namespace));
  await pass(name);
  expect(conditionOf(await readApp(world.cluster, name), 'Ready').message).toContain('broken');
});

test("an edit of the Application's status or annotations, or a deleted tracker, is acted on", async () => {
  const { kubectl, api } = world.cluster;
  await deploy('edited', [note('edited')]);
  await kubectl(
    'patch',
    'application',
    'edited',
    '--subresource=status',
    '--type=merge',
    '-p',
    '{"status":{"workflow":null}}',
  );
  await settle(world.fn, 'edited');
  expect((await readApp(world.cluster, 'edited')).status.workflow.status).toBe('succeeded');
  await expectAtRest('edited');

  const [tracker] = await trackers('edited');
  await api.delete(ResourceTracker, tracker);
  await settle(world.fn, 'edited');
  expect((await trackers('edited')).map(({ metadata }) => metadata.uid)).toEqual([
    expect.not.stringMatching(tracker.metadata.uid),
  ]);

  await kubectl('annotate', 'application', 'edited', 'app.oam.dev/reconcile-interval=1m');
  expect((await pass('edited')).outcome).toBe('waiting');
});

test('deleting a published revision puts the edit that waited in force', async () => {
  const annotations = { 'app.oam.dev/publishVersion': 'one' };
  for (const text of ['published', 'waiting']) {
    await world.cluster.apply(app('revised', { components: [note('revised', text)] }, { annotations }));
    await pass('revised');
  }
  await expectAtRest('revised');
  await world.cluster.kubectl('delete', 'applicationrevision', 'revised-v1');
  await pass('revised');
  expect((await map('revised')).data.text).toBe('waiting');
});

test('a definition that the root tracker keeps is repaired', async () => {
  const { kubectl, apply } = world.cluster;
  await apply(OBJECTS);
  await kubectl('create', 'clusterrole', 'definer', '--verb=*', '--resource=componentdefinitions.core.oam.dev');
  await kubectl('create', 'clusterrolebinding', 'definer', '--clusterrole=definer', '--group=system:serviceaccounts');
  const kept = objects('kept', define('Component', 'heirloom', 'output: {}', {}, 'default'));
  await deploy('definer', [kept], under(ruleFor('garbage-collect', ['heirloom'], { strategy: 'never' })));
  await deploy('definer', [note('definer')]);
  await expectAtRest('definer');
  await kubectl('delete', 'componentdefinition', 'heirloom');
  await pass('definer');
  expect(await kubectl('get', 'componentdefinitions')).toContain('heirloom');
});

test.each([
  ['absent', null],
  ['damaged', '{"reads": 7}'],
  ['emptied', '{"reads": []}'],
])('with a note that is %s, the whole pass runs and writes nothing', async (name, text) => {
  await deploy(name, [note(name)]);
  const [tracker] = await trackers(name);
  expect(tracker.metadata.annotations[NOTE]).toBeDefined();
  await world.cluster.api.patch(ResourceTracker, tracker, { metadata: { annotations: { [NOTE]: text } } });
  expect(await pass(name)).toMatchObject({ outcome: 'done', writes: [] });
  expect((await pass(name, withoutCue)).outcome).toBe('waiting');
});

test('an object that drifts between the two rounds is repaired, not taken for the state of rest', async () => {
  const proxy = await world.cluster.proxy();
  const fn = await world.cluster.run(application, { via: proxy });
  await handlesFor(world).put('raced', [note('raced')]);
  const held = proxy.hold({ method: 'POST', path: '/events' });
  const answer = pass('raced', fn);
  await held.reached;
  await world.cluster.api.patch(ConfigMap, await map('raced'), { data: { text: 'drifted' } });
  held.release();
  await answer;
  expect((await map('raced')).data.text).toBe('hello');
});

test.each([
  ['isHealth: context.output.spec.ready', []],
  ['isHealth: context.output.status.b == context.outputs.web.status["a"].x', ['a', 'b']],
  ['isHealth: context.name != "status"', []],
  ['let s = context.output.status\nisHealth: s.a', undefined],
  ['isHealth: context.outputs[parameter.key].spec.ready', undefined],
  ['let c = context\nisHealth: c.output.spec.ready', undefined],
])('the rule %j sees the status fields %j', (healthPolicy, fields) => {
  const components = new Map([['x', define('Component', 'x', 'output: {}', { status: { healthPolicy } })]]);
  expect(statusFieldsSeenBy({ components, traits: new Map(), policies: new Map() })).toEqual(fields);
});
