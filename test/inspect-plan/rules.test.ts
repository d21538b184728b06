import { beforeAll, beforeEach, expect, test } from 'vitest';
import { InspectPlan, InspectRule } from '../../functions/inspect-plan/kinds.ts';
import { clockAt, K, NOON, ruleNames, source, useCluster } from './fixtures.ts';

const kit = useCluster();
let proxy;
let fn;
beforeAll(async () => {
  proxy = await kit.cluster.proxy();
  fn = await kit.cluster.run(source, { via: proxy, ...clockAt(NOON) });
});
beforeEach(() => proxy.reset());

const pass = async (name) => (await fn.reconcile({ name })).body;
const links = (...names) => Object.fromEntries(names.map((name) => [K + name, name]));
const PATCH_RULE = { method: 'PATCH', path: 'inspectrules' };

test('labels and counts follow the spec, and other labels stay', async () => {
  const others = { [`${K}rule-group`]: 'nodes', team: 'a' };
  for (const name of ['front', 'kept', 'dropped', 'unused']) await kit.addRule(name, { labels: others });
  await kit.addPlan('edited', { suspend: true, ruleNames: ruleNames('kept', 'dropped') }, { labels: others });
  await pass('edited');
  expect(await kit.count('dropped')).toBe('1');

  const spec = { suspend: false, ruleNames: ruleNames('front', 'kept', 'kept') };
  await kit.edit(InspectPlan, 'edited', { spec });
  await pass('edited');
  const { metadata } = await kit.plan('edited');
  expect(metadata.labels).toEqual({ ...others, ...links('front', 'kept') });
  expect(metadata.annotations[`${K}join-rule-num`]).toBe('3');
  expect((await kit.rule('front')).metadata.labels).toEqual({ ...others, ...links('edited') });
  expect((await kit.rule('dropped')).metadata.labels).toEqual(others);
  await fn.changed(await kit.rule('unused'));
  expect(await Promise.all(['front', 'kept', 'dropped', 'unused'].map(kit.count))).toEqual(['1', '1', '0', undefined]);
  expect(await kit.tasks('edited')).toHaveLength(1);
  expect((await pass('edited')).writes).toEqual([]);
});

test('a missing or impossible rule is a Warning, and the plan runs', async () => {
  await kit.addRule('present');
  await kit.addPlan('hopeful', { ruleNames: [...ruleNames('absent', '../x?y', 'absent', 'present'), {}] });
  await pass('hopeful');
  expect(await pass('hopeful')).toMatchObject({ outcome: 'done', writes: [] });
  expect((await kit.warnings('hopeful')).sort()).toEqual([
    'RuleNotFound: spec.ruleNames: there is no InspectRule "../x?y"',
    'RuleNotFound: spec.ruleNames: there is no InspectRule "absent"',
  ]);
  expect(await kit.tasks('hopeful')).toHaveLength(1);
  expect(await kit.count('present')).toBe('1');
});

test('a link is skipped when its key is taken or too long, and the count is still right', async () => {
  const [longRule, longPlan] = ['r'.repeat(64), 'p'.repeat(64)];
  await kit.addRule(longRule, { labels: { [`${K}rule-group`]: 'nodes' } });
  for (const name of ['rule-group', longPlan]) {
    await kit.addPlan(name, { ruleNames: ruleNames(longRule) });
    await pass(name);
    expect((await kit.plan(name)).metadata.labels).toBeUndefined();
  }
  expect((await kit.rule(longRule)).metadata.labels).toEqual({ [`${K}rule-group`]: 'nodes' });
  expect(await kit.count(longRule)).toBe('2');
  await kit.edit(InspectPlan, longPlan, { spec: { ruleNames: null } });
  await pass(longPlan);
  expect(await kit.count(longRule)).toBe('1');
});

test('the first pass repairs a count that KubeEye’s controller got wrong', async () => {
  await kit.addRule('miscounted', { labels: links('inherited'), annotations: { [`${K}join-plan-num`]: '-3' } });
  await kit.addPlan('inherited', { ruleNames: ruleNames('miscounted') }, { labels: links('miscounted') });
  await pass('inherited');
  expect(await kit.count('miscounted')).toBe('1');
});

test('a recount that fails holds up no run, and is tried again', async () => {
  await kit.addRule('locked');
  await kit.addPlan('undeterred', { ruleNames: ruleNames('locked') });
  proxy.fail(PATCH_RULE, 403);
  expect(await pass('undeterred')).toMatchObject({ outcome: 'waiting', reason: expect.stringContaining('counts') });
  expect(await kit.tasks('undeterred')).toHaveLength(1);
  expect((await pass('undeterred')).outcome).toBe('done');
  expect(await kit.count('locked')).toBe('1');
});

test('a deleted plan goes only when its rules have been recounted', async () => {
  await kit.addRule('released');
  await kit.addPlan('doomed', { ruleNames: ruleNames('released') });
  await pass('doomed');
  await kit.remove(InspectPlan, 'doomed');
  proxy.fail(PATCH_RULE, 403);
  expect((await fn.reconcile({ name: 'doomed' })).status).toBe(503);
  expect(await kit.plan('doomed')).toBeDefined();

  expect((await pass('doomed')).outcome).toBe('gone');
  expect(await kit.plan('doomed')).toBeUndefined();
  expect(await kit.count('released')).toBe('0');
});

test('a plan that was counted and then deleted before its first pass leaves no link', async () => {
  await kit.addRule('brief');
  for (const name of ['lasting', 'fleeting']) await kit.addPlan(name, { ruleNames: ruleNames('brief') });
  await pass('lasting');
  await kit.remove(InspectPlan, 'fleeting');
  await pass('fleeting');
  expect((await kit.rule('brief')).metadata.labels).toEqual(links('lasting'));
});

test('counts include plans outside the selector, which are left alone', async () => {
  const selective = await kit.cluster.run(source, { env: { ZEROLOOP_SELECTOR: 'handed=over' } });
  await kit.addRule('common');
  const theirs = await kit.addPlan('theirs', { ruleNames: ruleNames('common') });
  await kit.addPlan('ours', { ruleNames: ruleNames('common') }, { labels: { handed: 'over' } });
  for (const name of ['ours', 'theirs']) await selective.reconcile({ name });
  expect(await kit.count('common')).toBe('2');
  expect(await kit.plan('theirs')).toEqual(theirs);
  await selective.stop();
});

test('plans that share a rule cost a fixed number of calls each, and one write to the rule', async () => {
  const names = Array.from({ length: 24 }, (_, i) => `crowd-${i}`);
  const rule = await kit.addRule('popular');
  await Promise.all(names.map((name) => kit.addPlan(name, { suspend: true, ruleNames: ruleNames('popular') })));
  const { body } = await fn.changed(rule, 'add');
  expect(body.writes).toMatchObject([{ kind: 'InspectRule' }]);
  expect(await kit.count('popular')).toBe('24');

  proxy.reset();
  for (const name of names) await pass(name);
  expect(proxy.calls.filter(({ path }) => /inspectplans$|inspectrules\//.test(path))).toEqual([]);
  expect(proxy.calls.length).toBeLessThanOrEqual(6 * names.length);

  await kit.remove(InspectRule, 'popular');
  expect((await fn.changed(rule, 'delete')).body).toMatchObject({ outcome: 'fanned-out', count: 24 });
  expect((await kit.plan('crowd-0')).metadata.labels).toBeUndefined();
});

// Last, because it loosens the CRD.
test('a plan with a wrong type stalls alone, and can still be deleted', async () => {
  const path = '/spec/versions/0/schema/openAPIV3Schema/properties/spec';
  const patch = JSON.stringify([{ op: 'replace', path, value: { 'x-kubernetes-preserve-unknown-fields': true } }]);
  await kit.cluster.kubectl('patch', 'crd', 'inspectplans.kubeeye.kubesphere.io', '--type=json', '-p', patch);
  await expect.poll(() => kit.addPlan('not-a-list', { ruleNames: 'sturdy' })).toBeDefined();
  await kit.addRule('sturdy');
  for (const name of ['spoilt', 'sound']) await kit.addPlan(name, { ruleNames: ruleNames('sturdy') });
  await pass('spoilt');
  await kit.edit(InspectPlan.unchecked, 'spoilt', { spec: { maxTasks: 'many' } });

  for (const [name, field] of [
    ['not-a-list', 'spec.ruleNames'],
    ['spoilt', 'spec.maxTasks'],
  ]) {
    expect((await pass(name)).outcome).toBe('stalled');
    expect(await kit.warnings(name)).toEqual([expect.stringMatching(`^InvalidSpec: .*${field}`)]);
  }
  expect((await pass('sound')).outcome).toBe('done');
  expect(await kit.count('sturdy')).toBe('2');
  await kit.remove(InspectPlan, 'spoilt');
  expect((await pass('spoilt')).outcome).toBe('gone');
  expect(await kit.count('sturdy')).toBe('1');
});

test('a task that cannot be trimmed does not cost the next run its wake-up', async () => {
  await kit.addPlan('crowded', { schedule: '0 * * * *', maxTasks: 1 });
  await pass('crowded');
  const later = await kit.cluster.run(source, {
    via: proxy,
    ...clockAt(new Date(new Date(NOON).getTime() + 3_600_000)),
  });
  proxy.fail({ method: 'DELETE', path: 'inspecttasks' }, 500);
  expect((await later.reconcile({ name: 'crowded' })).body.outcome).toBe('waiting');
  expect(proxy.calls.map(({ status }) => status)).toContain(500);
});

test('a plan can be deleted after the CRD of its rules has gone', async () => {
  await kit.addPlan('last', { suspend: true, ruleNames: ruleNames('any') });
  await pass('last');
  await kit.cluster.kubectl('delete', 'crd', 'inspectrules.kubeeye.kubesphere.io');
  await kit.cluster.kubectl('delete', 'inspectplan', 'last', '--wait=false');
  expect((await pass('last')).outcome).toBe('gone');
});
