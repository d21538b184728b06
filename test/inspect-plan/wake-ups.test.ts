import { beforeAll, beforeEach, expect, test } from 'vitest';
import { eventually } from '../../cli/testing/index.ts';
import { InspectPlan, InspectRule, InspectTask } from '../../functions/inspect-plan/kinds.ts';
import { timestamp } from '../../shared/index.ts';
import { K, ruleNames, source, useCluster } from './fixtures.ts';

const kit = useCluster();
let dispatch;
let isDropping;
beforeAll(async () => {
  const drop = ({ headers }) => isDropping && headers['ce-type'].startsWith('dev.knative.apiserver.');
  dispatch = await kit.cluster.dispatch([source], { sweeps: false, idleMs: 60_000, drop });
});
beforeEach(() => {
  isDropping = false;
});

const statusOf = async (name) => (await kit.plan(name)).status;
const labelsOf = async (name) => (await kit.plan(name)).metadata.labels;
const firstTask = (plan) => eventually(async () => (await statusOf(plan)).TaskNames.find((e) => e.taskStatus).name);

test('the function’s own writes die out, and a converged plan causes none', async () => {
  await kit.addRule('echoed');
  await kit.addPlan('cyclic', { schedule: '@every 24h', ruleNames: ruleNames('echoed', 'nowhere') });
  await kit.addPlan('instant', { ruleNames: ruleNames('echoed') });
  await kit.addPlan('broken', { schedule: 'often', ruleNames: ruleNames('echoed') });
  await Promise.all(['cyclic', 'instant'].map(firstTask));
  await expect.poll(() => kit.warnings('broken')).toHaveLength(1);
  await expect.poll(() => kit.alarms('cyclic')).toHaveLength(1);
  await dispatch.settled();
  expect(await kit.count('echoed')).toBe('3');

  const before = dispatch.runs.length;
  await dispatch.sweep();
  await expect.poll(() => dispatch.runs.slice(before).filter((run) => run.object).length).toBeGreaterThanOrEqual(3);
  await dispatch.settled();
  expect(dispatch.runs.slice(before).flatMap((run) => run.writes)).toEqual([]);
});

test('a plan due in two hours leaves one alarm for that second, which goes when the plan does', async () => {
  const due = new Date(Date.now() + 2 * 3_600_000);
  await kit.addPlan('later', { one: timestamp(due) });
  await expect.poll(() => kit.alarms('later')).not.toEqual([]);
  await dispatch.settled();
  const schedule = `^${due.getUTCSeconds()} ${due.getUTCMinutes()}-59 ${due.getUTCHours()}-23 `;
  expect(await kit.alarms('later')).toMatchObject([
    {
      metadata: { annotations: { 'zeroloop.dev/wake-at': timestamp(due) } },
      spec: { schedule: expect.stringMatching(schedule) },
    },
  ]);
  expect(await kit.tasks('later')).toEqual([]);

  await kit.remove(InspectPlan, 'later');
  await expect.poll(() => kit.alarms('later')).toEqual([]);
  expect(await kit.plan('later')).toBeUndefined();
});

test('alarms keep a schedule running', async () => {
  await kit.addPlan('ticking', { schedule: '@every 3s' });
  await expect.poll(async () => (await kit.tasks('ticking')).length).toBeGreaterThanOrEqual(3);
  const { metadata, status } = await kit.plan('ticking');
  expect((Date.parse(status.lastScheduleTime) - Date.parse(metadata.creationTimestamp)) % 3000).toBe(0);
  await kit.remove(InspectPlan, 'ticking');
  await expect.poll(() => kit.alarms('ticking')).toEqual([]);
});

test.each(['short', 'a-name-too-long-to-appear-whole-in-its-tasks'])(
  '%s follows its task, even when deleted',
  async (plan) => {
    await kit.addPlan(plan, {});
    const task = await firstTask(plan);
    await dispatch.settled({ quietMs: 300 });
    await kit.edit(InspectTask, task, { status: { status: 'Succeeded' } });
    await expect.poll(async () => (await statusOf(plan)).lastTaskStatus).toBe('Succeeded');
    await dispatch.settled({ quietMs: 300 });
    await kit.remove(InspectTask, task);
    await expect.poll(async () => (await statusOf(plan)).TaskNames).toBeUndefined();
    expect(await kit.tasks(plan)).toEqual([]);
  },
);

test('a rule that comes or goes reaches the plans that name it', async () => {
  const plans = ['waits-1', 'waits-2'];
  for (const name of plans) await kit.addPlan(name, { ruleNames: ruleNames('tardy') });
  await Promise.all(plans.map(firstTask));
  await dispatch.settled({ quietMs: 300 });
  await kit.addRule('tardy');
  await expect.poll(() => Promise.all(plans.map(labelsOf))).toEqual(plans.map(() => ({ [`${K}tardy`]: 'tardy' })));
  expect(await kit.count('tardy')).toBe('2');
  await dispatch.settled({ quietMs: 300 });
  await kit.remove(InspectRule, 'tardy');
  await expect.poll(() => Promise.all(plans.map(labelsOf))).toEqual([undefined, undefined]);
});

test('with every event dropped, one sweep repairs everything', async () => {
  for (const rule of ['used', 'abandoned']) await kit.addRule(rule);
  await kit.addPlan('bereft', {});
  await kit.addPlan('deleted', { ruleNames: ruleNames('used') });
  await kit.addPlan('vanished', { schedule: '@every 24h' });
  const [lostTask] = await Promise.all(['bereft', 'deleted', 'vanished'].map(firstTask));
  await expect.poll(() => kit.alarms('vanished')).toHaveLength(1);
  await dispatch.settled();

  isDropping = true;
  await kit.addPlan('unseen', { schedule: '@every 24h', ruleNames: ruleNames('used') });
  await kit.remove(InspectTask, lostTask);
  await kit.remove(InspectPlan, 'deleted');
  await kit.edit(InspectPlan, 'vanished', { metadata: { finalizers: null } });
  await kit.remove(InspectPlan, 'vanished');
  const stale = { labels: { [`${K}nobody`]: 'nobody' }, annotations: { [`${K}join-plan-num`]: '7' } };
  await kit.edit(InspectRule, 'abandoned', { metadata: stale });
  await dispatch.settled();
  expect(await kit.tasks('unseen')).toEqual([]);

  await dispatch.sweep();
  await eventually(async () => {
    expect(await kit.tasks('unseen')).toHaveLength(1);
    expect(await kit.alarms('unseen')).toHaveLength(1);
    expect((await statusOf('bereft')).TaskNames).toBeUndefined();
    expect(await kit.plan('deleted')).toBeUndefined();
    expect(await kit.alarms('vanished')).toEqual([]);
    expect((await kit.rule('used')).metadata.labels).toEqual({ [`${K}unseen`]: 'unseen' });
    expect((await kit.rule('abandoned')).metadata.labels).toBeUndefined();
    expect([await kit.count('used'), await kit.count('abandoned')]).toEqual(['1', '0']);
  });
});
