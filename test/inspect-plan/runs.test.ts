import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { InspectPlan, InspectTask } from '../../functions/inspect-plan/kinds.ts';
import { clockAt, K, NOON, source, useCluster } from './fixtures.ts';

const kit = useCluster();
let proxy;
let atNoon;
let live;
beforeAll(async () => {
  proxy = await kit.cluster.proxy();
  atNoon = await kit.cluster.run(source, { via: proxy, ...clockAt(NOON) });
  live = await kit.cluster.run(source, { env: { ZEROLOOP_DEADLINE: '30m', K_SERVICE: 'inspect-plan' } });
});
beforeEach(() => proxy.reset());

const pass = async (name, fn = atNoon) => (await fn.reconcile({ name })).body;
const statusOf = async (name) => (await kit.plan(name)).status;
const daily = { schedule: '0 3 * * *' };
const ranToday = { lastScheduleTime: '2081-01-15T03:00:00Z', nextScheduleTime: '2081-01-16T03:00:00Z' };
const ranLastWeek = { lastScheduleTime: '2081-01-08T03:00:00Z', nextScheduleTime: '2081-01-09T03:00:00Z' };

describe('a task', () => {
  test('carries the plan’s rules and clusters, and never its kubeconfig', async () => {
    const copied = {
      ruleNames: [{ name: 'r', nodeName: 'n', nodeSelector: { disk: 'ssd' } }],
      clusterName: [{ name: 'east', provider: 'any' }],
      timeout: 'unchecked',
    };
    const plan = await kit.addPlan('full', { ...daily, ...copied, kubeConfig: 'private-text' });
    const result = await pass('full');
    expect(result).toMatchObject({ outcome: 'waiting', wakeAt: '2081-01-16T03:00:00Z' });

    const name = 'full-20810115-03-00';
    const { spec, metadata } = await kit.task(name);
    expect(spec).toEqual({ ...copied, inspectPolicy: 'cycle' });
    expect(metadata).toMatchObject({
      annotations: { [`${K}inspect-type`]: 'timing' },
      ownerReferences: [{ uid: plan.metadata.uid, controller: true, blockOwnerDeletion: true }],
    });
    const TaskNames = [{ name, taskStatus: 'Pending' }];
    expect(await statusOf('full')).toEqual({ ...ranToday, lastTaskName: name, lastTaskStatus: 'Pending', TaskNames });
    expect(JSON.stringify([result, atNoon.logs, proxy.calls])).not.toContain('private-text');
    expect((await pass('full')).writes).toEqual([]);
  });

  test.each([
    ['no-spec', undefined],
    ['empty', { ruleNames: [], clusterName: [], timeout: '' }],
  ])('of an instant plan (%s) is made once, and stays deleted', async (name, spec) => {
    await kit.addPlan(name, spec);
    expect((await pass(name)).outcome).toBe('done');
    const [task] = await kit.tasks(name);
    expect(task.spec).toEqual({ timeout: '10m', inspectPolicy: 'single' });
    expect(task.metadata.annotations).toEqual({ [`${K}inspect-type`]: 'instant' });

    await kit.remove(InspectTask, task.metadata.name);
    await pass(name);
    expect(await kit.tasks(name)).toEqual([]);
    const { lastTaskName, TaskNames } = await statusOf(name);
    expect([lastTaskName, TaskNames]).toEqual([task.metadata.name, undefined]);
  });

  test('waits for `one`, which beats the schedule', async () => {
    await kit.addPlan('single', { ...daily, one: '2081-01-15T12:30:00+02:00' });
    expect(await pass('single', live)).toMatchObject({ outcome: 'waiting', wakeAt: '2081-01-15T10:30:00Z' });
    expect(await statusOf('single')).toEqual({ lastTaskStatus: 'Pending' });
    expect((await pass('single')).outcome).toBe('done');
    expect(await kit.tasks('single')).toMatchObject([
      { metadata: { name: 'single-20810115-10-30' }, spec: { inspectPolicy: 'single' } },
    ]);
  });

  test('is named in UTC, whatever the default zone', async () => {
    const tokyo = await kit.cluster.run(source, { env: { ZEROLOOP_TIMEZONE: 'asia/tokyo' }, ...clockAt(NOON) });
    await kit.addPlan('zoned', { schedule: '0 3 * * wed' });
    expect((await pass('zoned', tokyo)).wakeAt).toBe('2081-01-21T18:00:00Z');
    expect(await kit.taskNames('zoned')).toEqual(['zoned-20810114-18-00']);
    await tokyo.stop();
  });

  test('takes a suffix when an earlier run or a stranger has its name', async () => {
    const earlier = 'twice-20810115-03-00';
    const status = { ...ranLastWeek, TaskNames: [{ name: earlier, taskStatus: 'Pending' }] };
    await kit.addTask(await kit.addPlan('twice', daily, { status }), earlier);
    await kit.cluster.api.create(InspectTask, { metadata: { name: `${earlier}-2` } });
    await pass('twice');
    expect(await kit.taskNames('twice')).toEqual([earlier, `${earlier}-3`]);
  });

  test('has at most 42 characters, for a plan of up to 63', async () => {
    await kit.addPlan('a'.repeat(63), daily);
    await pass('a'.repeat(63));
    expect(await kit.taskNames('a'.repeat(63))).toEqual([expect.stringMatching(/^a{21}-[0-9a-f]{5}-20810115-03-00$/)]);
  });
});

describe('a schedule', () => {
  test('that is edited does not apply backwards', async () => {
    await kit.addPlan('edited', { schedule: '0 9,22 * * *' }, { status: ranToday });
    await pass('edited');
    expect(await kit.tasks('edited')).toEqual([]);
    expect((await statusOf('edited')).nextScheduleTime).toBe('2081-01-15T22:00:00Z');
  });

  test('stands still while suspended, and catches up once when handed over', async () => {
    await kit.addPlan('held', { ...daily, suspend: true }, { status: ranLastWeek });
    expect(await pass('held')).toMatchObject({ outcome: 'done', reason: 'suspended' });
    expect(await statusOf('held')).toEqual({ ...ranLastWeek, lastTaskStatus: 'Pending' });

    const annotate = (annotations) => kit.edit(InspectPlan, 'held', { metadata: { annotations } });
    await annotate({ 'zeroloop.dev/ignore-suspend': 'true', 'zeroloop.dev/paused': 'true' });
    expect(await pass('held')).toMatchObject({ outcome: 'ignored', writes: [] });
    await annotate({ 'zeroloop.dev/paused': null });
    await pass('held');
    expect(await kit.taskNames('held')).toEqual(['held-20810115-03-00']);
    expect((await kit.plan('held')).spec.suspend).toBe(true);
  });

  test.each([
    ['never', { schedule: '0 0 30 2 *' }, 'InvalidSchedule: spec.schedule: it never fires'],
    ['blank', { schedule: '' }, 'InvalidSchedule: spec.schedule: expected 5 fields'],
    ['late', { schedule: '0 24 * * *' }, 'InvalidSchedule: spec.schedule: hour "24"'],
    ['a'.repeat(64), daily, 'InvalidPlan: metadata.name'],
  ])('that cannot run stalls the plan, with one Warning (%s)', async (name, spec, warning) => {
    await kit.addPlan(name, spec, { status: ranLastWeek });
    expect((await pass(name)).outcome).toBe('stalled');
    expect(proxy.calls.filter(({ method, path }) => method === 'POST' && path.endsWith('tasks'))).toEqual([]);
    expect(await pass(name)).toMatchObject({ outcome: 'stalled', writes: [] });
    expect(await kit.warnings(name)).toEqual([expect.stringContaining(warning)]);
    if (spec !== daily) expect(await statusOf(name)).not.toHaveProperty('nextScheduleTime');
  });
});

describe('trimming', () => {
  test('keeps maxTasks on every pass, and spares running tasks and an earlier plan’s', async () => {
    const namesake = await kit.addPlan('tidy', {});
    await kit.addTask(namesake, 'tidy-0');
    await kit.remove(InspectPlan, 'tidy');
    const plan = await kit.addPlan('tidy', { maxTasks: 2, suspend: true });
    const busy = await kit.addTask(plan, 'tidy-1', { status: 'Running' }, { timeout: '876000h' });
    await kit.addTask(plan, 'tidy-2', { status: 'Running' }, { timeout: '1h' });
    for (const name of ['tidy-3', 'tidy-4', 'tidy-5']) await kit.addTask(plan, name, { status: 'Succeeded' });

    const { wakeAt } = await pass('tidy');
    expect(Date.parse(wakeAt) - Date.parse(busy.metadata.creationTimestamp)).toBe(876_000 * 3_600_000);
    expect(await kit.taskNames('tidy')).toEqual(['tidy-0', 'tidy-1', 'tidy-4', 'tidy-5']);
    expect((await statusOf('tidy')).TaskNames.map(({ name }) => name)).toEqual(['tidy-1', 'tidy-4', 'tidy-5']);
  });

  test('waits until no slow pass could create the task again', async () => {
    const plan = await kit.addPlan('young', { maxTasks: 1 });
    const first = await kit.addTask(plan, 'young-1');
    await kit.addTask(plan, 'young-2');
    const { wakeAt } = await pass('young', live);
    expect(Date.parse(wakeAt) - Date.parse(first.metadata.creationTimestamp)).toBe(1_801_000);
    expect(await kit.taskNames('young')).toEqual(['young-1', 'young-2']);
  });

  test('keeps its alarm while the schedule is invalid', async () => {
    const plan = await kit.addPlan('stuck', { maxTasks: 1, schedule: 'never' });
    const first = await kit.addTask(plan, 'stuck-1');
    await kit.addTask(plan, 'stuck-2');
    const { outcome, wakeAt } = await pass('stuck', live);
    expect(outcome).toBe('stalled');
    expect(Date.parse(wakeAt) - Date.parse(first.metadata.creationTimestamp)).toBe(1_801_000);
    expect(await kit.alarms('stuck')).toHaveLength(1);
    expect((await pass('stuck', live)).writes).toEqual([]);
  });

  test('goes on past a task that may not be deleted', async () => {
    const plan = await kit.addPlan('guarded', { ...daily, maxTasks: 1 }, { status: ranLastWeek });
    for (const name of ['guarded-1', 'guarded-2']) await kit.addTask(plan, name);
    proxy.fail({ method: 'DELETE', path: 'guarded-1' }, 403);
    expect((await pass('guarded')).wakeAt).toBe('2081-01-16T03:00:00Z');
    expect(await kit.taskNames('guarded')).toEqual(['guarded-1', 'guarded-20810115-03-00']);
  });
});

test('a plan that KubeEye’s controller wrote is taken over without a run, and its history is put right', async () => {
  const untouched = {
    lastScheduleTime: '2081-01-15T03:00:04Z',
    nextScheduleTime: '2081-01-16T03:00:00Z',
    lastTaskName: 'go-4',
    lastTaskStartTime: '2081-01-15T03:00:05Z',
    lastTaskEndTime: '2081-01-15T03:00:09Z',
  };
  const entries = (...texts) =>
    texts.map((text) => text.split(' ')).map(([name, taskStatus]) => ({ name, taskStatus }));
  const TaskNames = entries(
    'go-0 Pending',
    'go-1 Running',
    'go-2 Pending',
    'go-3 Failed',
    'go-4 Running',
    'go-4 Pending',
  );
  const plan = await kit.addPlan('go', daily, {
    finalizers: ['kubeeye.finalizers.kubesphere.io'],
    status: { ...untouched, lastTaskStatus: 'Succeeded', TaskNames },
  });
  await kit.addTask(plan, 'go-1', { endTimestamp: NOON, jobPhase: [{ jobName: 'j', phase: 'Succeeded' }] });
  await kit.addTask(plan, 'go-2', { status: 'Running' });
  await kit.addTask(plan, 'go-3');
  await kit.edit(InspectTask, 'go-3', { metadata: { finalizers: ['example.com/hold'] } });
  await kit.remove(InspectTask, 'go-3');
  await kit.addTask(plan, 'go-4');

  expect((await pass('go')).writes.filter(({ kind }) => kind !== 'InspectPlan')).toEqual([]);
  expect(await statusOf('go')).toEqual({
    ...untouched,
    lastTaskStatus: 'Running',
    TaskNames: entries('go-1 Succeeded', 'go-2 Running', 'go-4 Running'),
  });
  expect((await kit.plan('go')).metadata.finalizers).toEqual(['kubeeye.finalizers.kubesphere.io']);
});
