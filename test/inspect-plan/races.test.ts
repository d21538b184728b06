import { beforeAll, beforeEach, expect, test } from 'vitest';
import { InspectPlan, InspectTask } from '../../functions/inspect-plan/kinds.ts';
import { clockAt, K, NOON, ruleNames, source, useCluster } from './fixtures.ts';

const kit = useCluster();
let proxy;
let slow;
let other;
let third;
beforeAll(async () => {
  proxy = await kit.cluster.proxy();
  const start = (via) => kit.cluster.run(source, { via, ...clockAt(NOON) });
  [slow, other, third] = await Promise.all([start(proxy), start(), start()]);
});
beforeEach(() => proxy.reset());

const daily = { schedule: '0 3 * * *' };
const slotOf = (name) => `${name}-20810115-03-00`;
const entries = async (name) => (await kit.plan(name)).status.TaskNames;
const SAVE = { method: 'PATCH', path: /status$/ };
const CREATE = { method: 'POST', path: 'inspecttasks' };
const CONFIRM = ({ body }) => body?.status?.TaskNames?.at(-1).taskStatus === 'Pending';
const creations = () => proxy.calls.filter(({ method, path }) => method === 'POST' && path.endsWith('inspecttasks'));

/** Stops a pass at one call, lets `meanwhile` happen, and lets the pass finish. */
async function interrupt(name, match, options, meanwhile) {
  const held = proxy.hold(match, options);
  const answer = slow.reconcile({ name });
  await held.reached;
  await meanwhile();
  held.release();
  expect((await answer).status).toBe(200);
}

test('60 simultaneous events over 3 processes make one task and exact counts', async () => {
  for (const rule of ['shared', 'own']) await kit.addRule(rule);
  await kit.addPlan('neighbour', { suspend: true, ruleNames: ruleNames('shared') });
  const plan = await kit.addPlan('storm', { ...daily, ruleNames: ruleNames('shared', 'own') });
  const answers = await Promise.all(Array.from({ length: 60 }, (_, i) => [slow, other, third][i % 3].changed(plan)));

  expect(answers.map(({ status }) => status)).toEqual(Array(60).fill(200));
  expect(await kit.taskNames('storm')).toEqual([slotOf('storm')]);
  expect(await entries('storm')).toEqual([{ name: slotOf('storm'), taskStatus: 'Pending' }]);
  expect([await kit.count('shared'), await kit.count('own')]).toEqual(['2', '1']);
});

test.each([
  ['before-claim', SAVE, false],
  ['after-claim', SAVE, true],
  ['after-create', CREATE, true],
  ['before-confirm', CONFIRM, false],
])('a pass overtaken %s adds no second task', async (name, match, after) => {
  await kit.addPlan(name, daily);
  await interrupt(name, match, { after }, () => other.reconcile({ name }));
  expect(await kit.taskNames(name)).toEqual([slotOf(name)]);
  expect(await entries(name)).toEqual([{ name: slotOf(name), taskStatus: 'Pending' }]);
});

test.each([
  ['claim-lost', SAVE, false],
  ['claim-unanswered', SAVE, true],
  ['create-lost', CREATE, false],
  ['create-unanswered', CREATE, true],
  ['confirm-lost', CONFIRM, false],
])('redelivery after %s ends with one task', async (name, match, afterLanding) => {
  await kit.addPlan(name, daily);
  proxy.fail(match, 500, { afterLanding, times: Infinity });
  expect((await slow.reconcile({ name })).status).toBe(503);
  await other.reconcile({ name });
  expect(await kit.taskNames(name)).toEqual([slotOf(name)]);
  expect(await entries(name)).toEqual([{ name: slotOf(name), taskStatus: 'Pending' }]);
});

test('a stale view of an open claim does not bring back a task that was since confirmed and deleted', async () => {
  const status = { lastTaskName: 'stale-1', lastScheduleTime: NOON, TaskNames: [{ name: 'stale-1' }] };
  await kit.addPlan('stale', {}, { status });
  await interrupt('stale', { method: 'GET', path: /inspecttasks$/ }, { after: true }, async () => {
    await other.reconcile({ name: 'stale' });
    await kit.remove(InspectTask, 'stale-1');
  });
  expect(creations()).toEqual([]);
});

test('a suspension that lands before the claim stops the run', async () => {
  await kit.addPlan('stopped', daily);
  await interrupt('stopped', SAVE, {}, () => kit.edit(InspectPlan, 'stopped', { spec: { suspend: true } }));
  expect(creations()).toEqual([]);
});

test('what the task controller writes before our confirmation is kept', async () => {
  await kit.addPlan('busy', daily);
  const TaskNames = [{ name: slotOf('busy'), taskStatus: 'Running' }];
  const status = { lastTaskStatus: 'Running', lastTaskStartTime: NOON, TaskNames };
  await interrupt('busy', CONFIRM, {}, () => kit.edit(InspectPlan, 'busy', { status }));
  expect((await kit.plan('busy')).status).toMatchObject(status);
});

test('a claim keeps its name while a stranger holds it, and is finished once that has gone', async () => {
  const name = 'squatted';
  await kit.addPlan(name, daily);
  await interrupt(name, CREATE, {}, () => kit.cluster.api.create(InspectTask, { metadata: { name: slotOf(name) } }));
  expect((await other.reconcile({ name })).body).toMatchObject({ outcome: 'waiting', writes: [] });
  expect(await entries(name)).toEqual([{ name: slotOf(name) }]);
  expect(await kit.warnings(name)).toEqual([expect.stringMatching(/^FailedCreate: .* belongs to something else/)]);

  await kit.remove(InspectTask, slotOf(name));
  await other.reconcile({ name });
  expect(await kit.taskNames(name)).toEqual([slotOf(name)]);
});

test('a refused creation is retried in a minute, and later as the problem ages', async () => {
  const live = await kit.cluster.run(source, { via: proxy });
  await kit.addPlan('refused', {});
  proxy.fail(CREATE, 403, { times: Infinity });
  const before = Date.now();
  const first = Date.parse((await live.reconcile({ name: 'refused' })).body.wakeAt);
  expect(first).toBeGreaterThanOrEqual(before + 60_000);
  expect(first).toBeLessThanOrEqual(Date.now() + 61_000);
  const aged = Date.parse((await slow.reconcile({ name: 'refused' })).body.wakeAt);
  expect(aged).toBeGreaterThanOrEqual(Date.parse(NOON) + 29 * 60_000);
  expect(await kit.warnings('refused')).toEqual([expect.stringContaining('FailedCreate')]);
});

test('a count taken from a list that went stale is corrected by the echo of its own write', async () => {
  const rule = await kit.addRule('contested');
  for (const name of ['stays', 'leaves']) await kit.addPlan(name, { suspend: true, ruleNames: ruleNames('contested') });
  await interrupt('stays', { method: 'PATCH', path: 'inspectrules' }, {}, () => kit.remove(InspectPlan, 'leaves'));
  expect(await kit.count('contested')).toBe('2');

  await other.changed(rule);
  expect(await kit.count('contested')).toBe('1');
  expect((await kit.rule('contested')).metadata.labels).toEqual({ [`${K}stays`]: 'stays' });
});

test('a recount that loses to a newer one does not overwrite it', async () => {
  await kit.addRule('overtaken');
  const spec = { suspend: true, ruleNames: ruleNames('overtaken') };
  await kit.addPlan('early', spec);
  await interrupt('early', { method: 'PATCH', path: 'inspectrules' }, {}, async () => {
    await kit.addPlan('late', spec);
    await other.reconcile({ name: 'late' });
  });
  expect(await kit.count('overtaken')).toBe('2');
});
