// Gates, time-outs and restarts, on a real server.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Application, ResourceTracker } from '../../functions/application/kinds.ts';
import {
  app,
  application,
  ConfigMap,
  conditionOf,
  Deployment,
  keyOf,
  markReady,
  readApp,
  settle,
  startWorld,
} from './fixtures.ts';
import { apply, group, note, say, server, statesOf, step, vela } from './workflow-fixtures.ts';

const RESTART = 'app.oam.dev/restart-workflow';
let cluster;
let fn;
/** Its clock is two hours ahead. */
let later;
beforeAll(async () => {
  cluster = await startWorld();
  [fn, later] = await Promise.all([cluster.run(application), cluster.run(application, { clockOffsetMs: 7_200_000 })]);
});
afterAll(() => cluster?.stop());

const statusOf = async (name) => (await readApp(cluster, name)).status;
const runOf = async (name) => (await statusOf(name)).workflow;
const states = async (name) => statesOf(await runOf(name));
const configMap = (name) => cluster.api.get(ConfigMap, keyOf(name));
const annotate = (name, value) =>
  cluster.kubectl('annotate', '--overwrite', 'application', name, `${RESTART}=${value}`);
const after = (time, seconds) => Date.parse(time) + seconds * 1000;

async function edit(name, change) {
  const stored = await readApp(cluster, name);
  await cluster.api.patchStatus(Application.unchecked, stored, { workflow: change(stored.status.workflow) });
}

async function launch(name, components, steps, metadata = {}) {
  await cluster.apply(app(name, { components, workflow: { steps } }, metadata));
  return settle(fn, name);
}

test('a suspended workflow sleeps and keeps what it has applied, and an approval serves one run only', async () => {
  const steps = [apply('first'), step('approve', 'suspend', { message: 'ask ops' }), apply('second')];
  const version = (text) => [note('first'), note('second', { properties: { text } })];
  expect(await launch('gated', version('one'), steps)).toMatchObject({
    outcome: 'done',
    reason: 'step "approve" waits for approval; give it with: vela workflow resume gated -n default',
  });
  expect(await statusOf('gated')).toMatchObject({
    status: 'workflowSuspending',
    workflow: { suspend: true, steps: [{}, { phase: 'suspending', reason: 'Suspend', message: 'ask ops' }] },
  });
  expect((await later.reconcile(keyOf('gated'))).body.writes).toEqual([]);
  await cluster.api.delete(ConfigMap, await configMap('first'));
  await settle(fn, 'gated');
  expect(await configMap('first')).toBeDefined();

  await edit('gated', vela.resume);
  await launch('gated', version('two'), steps);
  expect(await configMap('second')).toBeUndefined();

  const [, { id }] = (await runOf('gated')).steps;
  const approval = [
    { op: 'test', path: '/status/workflow/steps/1/id', value: id },
    { op: 'test', path: '/status/workflow/steps/1/phase', value: 'suspending' },
    { op: 'replace', path: '/status/workflow/steps/1/phase', value: 'running' },
    { op: 'replace', path: '/status/workflow/suspend', value: false },
  ];
  await cluster.kubectl(
    'patch',
    'application',
    'gated',
    '--subresource=status',
    '--type=json',
    '-p',
    JSON.stringify(approval),
  );
  await settle(fn, 'gated');
  expect((await configMap('second')).data).toEqual({ text: 'two' });
  expect(await configMap('workflow-gated-context')).toBeUndefined();

  await edit('gated', vela.restart);
  await settle(fn, 'gated');
  expect(await states('gated')).toEqual({ first: 'succeeded', approve: 'suspending' });
  await edit('gated', vela.terminate);
  await settle(fn, 'gated');
  expect((await statusOf('gated')).status).toBe('workflowTerminated');
  expect(await configMap('second')).toBeDefined();
});

test('a pass that is under way does not write over an approval', async () => {
  await launch('raced', [server('raced')], [group('both', [step('approve', 'suspend'), apply('raced')])]);
  await markReady(cluster, 'raced');
  const proxy = await cluster.proxy();
  const slow = await cluster.run(application, { via: proxy });
  const saving = proxy.hold({ method: 'PATCH', path: '/applications/raced/status' });
  const answer = slow.reconcile(keyOf('raced'));
  await saving.reached;
  await edit('raced', (run) => vela.resume(run, 'approve'));
  saving.release();
  await answer;
  await slow.stop();
  expect(await states('raced')).toEqual({ both: 'succeeded', approve: 'succeeded', raced: 'succeeded' });
});

test('deploy with auto: false is approved once, however long it then takes or is held', async () => {
  await launch('manual', [server('manual')], [step('go', 'deploy', { auto: false })]);
  expect(await cluster.api.get(Deployment, keyOf('manual'))).toBeUndefined();
  await edit('manual', vela.resume);
  await settle(fn, 'manual');
  await edit('manual', vela.suspend);
  await markReady(cluster, 'manual');
  expect(await settle(fn, 'manual')).toMatchObject({
    outcome: 'done',
    reason: expect.stringContaining('was suspended'),
  });
  expect((await statusOf('manual')).status).toBe('workflowSuspending');
  await edit('manual', vela.resume);
  await settle(fn, 'manual');
  expect((await statusOf('manual')).status).toBe('running');
});

test('a duration and a time-out are alarms, and `if` sees how a step ended', async () => {
  const steps = [
    step('pause', 'suspend', { duration: '1h' }),
    step('approve', 'suspend', {}, { timeout: '30m' }),
    apply('never'),
    say('late', { if: 'status.approve.timeout && context.appName == "timed" && context.stepName == "late"' }),
    say('prompt', { if: 'status["approve"].phase == "succeeded"' }),
  ];
  const first = await launch('timed', [note('never')], steps);
  expect(Date.parse(first.wakeAt)).toBe(after((await runOf('timed')).steps[0].firstExecuteTime, 3600));
  expect(first.reason).toBe('step "pause" waits for its duration to pass');
  const second = await settle(later, 'timed');
  expect(Date.parse(second.wakeAt)).toBe(after((await runOf('timed')).steps[1].firstExecuteTime, 1800));

  const last = await cluster.run(application, { clockOffsetMs: 3 * 3_600_000 });
  expect((await settle(last, 'timed')).outcome).toBe('stalled');
  await last.stop();
  expect(await states('timed')).toEqual({
    pause: 'succeeded',
    approve: 'Timeout',
    never: 'skipped',
    late: 'succeeded',
    prompt: 'skipped',
  });
  expect(conditionOf(await readApp(cluster, 'timed'), 'Workflow').message).toContain('step "approve": timed out');
});

test('an `if` that cannot be evaluated fails the run, so that nothing is collected', async () => {
  await launch('typo', [note('kept')], [apply('kept')]);
  await launch('typo', [note('kept')], [apply('kept', { if: 'context.apName == "typo"' })]);
  expect(await statusOf('typo')).toMatchObject({
    status: 'workflowFailed',
    workflow: { steps: [{ message: 'spec.workflow.steps[0].if: "apName" is not there' }] },
  });
  expect(await configMap('kept')).toBeDefined();
});

test("a wait that KubeVela's controller began ends when it would have there", async () => {
  await launch('inherited', [], [step('pause', 'suspend', { duration: '5h' })]);
  const { name, uid } = (await readApp(cluster, 'inherited')).metadata;
  const end = new Date(Date.now() + 3_600_000).toISOString();
  await cluster.api.create(ConfigMap, {
    metadata: {
      ...keyOf('workflow-inherited-context'),
      ownerReferences: [{ apiVersion: Application.apiVersion, kind: 'Application', name, uid }],
    },
    data: { vars: '', 'abcdefghij.resumeTimeStamp': end },
  });
  await edit('inherited', ({ steps }) => ({
    contextBackend: keyOf('workflow-inherited-context'),
    steps: [{ ...steps[0], id: 'abcdefghij' }],
  }));
  expect(Date.parse((await settle(fn, 'inherited')).wakeAt) - Date.parse(end)).toBeLessThan(1000);
  await settle(later, 'inherited');
  expect((await statusOf('inherited')).status).toBe('running');
});

test.each([
  ['suspended', [], (run) => run, true],
  ['terminated', [], vela.terminate, true],
  ['applied', [apply('applied')], (run) => run, false],
])('a run with no tracker goes on only if it has applied nothing: %s', async (which, first, command, goesOn) => {
  const name = `trackerless-${which}`;
  await launch(name, [note(which)], [...first, step('gate', 'suspend')]);
  await edit(name, command);
  await settle(fn, name);
  // After an update, KubeVela still lists what the run before had applied.
  const appliedResources = [{ apiVersion: 'v1', kind: 'ConfigMap', ...keyOf('earlier') }];
  await cluster.api.patchStatus(Application.unchecked, await readApp(cluster, name), { appliedResources });
  const before = await runOf(name);
  const tracker = await cluster.api.get(ResourceTracker, { name: `${name}-v1-default` });
  await cluster.api.delete(
    ResourceTracker,
    await cluster.api.patch(ResourceTracker, tracker, { metadata: { finalizers: null } }),
  );

  await settle(later, name);
  const after = await runOf(name);
  expect(after.status).toBe(before.status);
  expect(after.startTime === before.startTime).toBe(goesOn);
  expect((await statusOf(name)).appliedResources.map((each) => each.name)).not.toContain('earlier');
});

test("a run that KubeVela's controller began stops listing what only the run before it had", async () => {
  await launch('listed', [note('listed')], [apply('listed'), step('approve', 'suspend')]);
  const stored = await readApp(cluster, 'listed');
  const { services, appliedResources, workflow } = stored.status;
  await cluster.api.patchStatus(Application.unchecked, stored, {
    services: [...services, { ...services[0], name: 'dropped', healthy: false }],
    appliedResources: [...appliedResources, { ...appliedResources[0], name: 'dropped' }],
    workflow: vela.resume(workflow),
  });
  await settle(fn, 'listed');
  expect(await statusOf('listed')).toMatchObject({ status: 'running', services, appliedResources });
});

test('a restart happens once, whichever write a pass dies at and however many run, and touches no workload', async () => {
  await launch('again', [note('again')], [apply('again')]);
  const before = await configMap('again');
  const proxy = await cluster.proxy();
  const [frail, rival] = await Promise.all([
    cluster.run(application, { via: proxy }),
    cluster.run(application, { via: proxy }),
  ]);
  const paths = [/\/applications\/again\/status/, /\/applications\/again(\?|$)/];
  for (const [path, afterLanding] of [
    ...paths.flatMap((one) => [
      [one, false],
      [one, true],
    ]),
    [],
  ]) {
    await edit('again', () => ({ startTime: '2020-01-01T00:00:00Z' }));
    await annotate('again', 'true');
    if (path) proxy.cut({ method: 'PATCH', path }, { afterLanding });
    const answers = await Promise.all((path ? [frail] : [frail, rival]).map((one) => one.reconcile(keyOf('again'))));
    expect(answers[0].status).toBe(path ? 503 : 200);
    await settle(fn, 'again');
    expect((await runOf('again')).startTime).not.toContain('2020');

    // No request is left to start another.
    expect((await later.reconcile(keyOf('again'))).body).toMatchObject({ outcome: 'done', writes: [] });
    expect((await readApp(cluster, 'again')).metadata.annotations?.[RESTART]).toBeUndefined();
  }
  expect(await configMap('again')).toEqual(before);
});

test('a restart waits for its time and for the run to end, and a time that was answered asks for nothing', async () => {
  await launch('booked', [], [step('approve', 'suspend')]);
  const time = new Date(Date.now() + 3_600_000).toISOString().replace(/\.\d+/, '');
  await annotate('booked', time);
  await edit('booked', vela.resume);
  expect(Date.parse((await settle(fn, 'booked')).wakeAt)).toBe(Date.parse(time));
  await settle(later, 'booked');
  expect(await states('booked')).toEqual({ approve: 'suspending' });

  await annotate('booked', time);
  await edit('booked', vela.resume);
  await settle(later, 'booked');
  expect(await states('booked')).toEqual({ approve: 'succeeded' });

  await edit('booked', vela.restart);
  await settle(fn, 'booked');
  await annotate('booked', 'true');
  expect((await settle(fn, 'booked')).outcome).toBe('done');
  await edit('booked', vela.terminate);
  expect((await fn.reconcile(keyOf('booked'))).body.outcome).toBe('waiting');
  await settle(fn, 'booked');
  expect(await states('booked')).toEqual({ approve: 'suspending' });
});

test('a Policy that stays missing is left to the sweeps', async () => {
  expect((await launch('misspelt', [], [step('go', 'deploy', { policies: ['esat'] })])).outcome).toBe('waiting');
  expect((await settle(later, 'misspelt')).outcome).toBe('stalled');
});

test('a period repeats the run, and a value that is none of the forms is reported', async () => {
  const first = await launch('hourly', [note('hourly')], [], { annotations: { [RESTART]: '1h' } });
  expect(Date.parse(first.wakeAt)).toBe(after((await runOf('hourly')).endTime, 3600));
  const second = await settle(later, 'hourly');
  expect(Date.parse(second.wakeAt)).toBeGreaterThanOrEqual(after(first.wakeAt, 7200));
  expect((await configMap('hourly')).metadata.annotations?.[RESTART]).toBeUndefined();

  await annotate('hourly', 'false');
  expect((await settle(fn, 'hourly')).outcome).not.toBe('stalled');
  for (const value of ['yes', '0s', '2030-02-30T00:00:00Z']) {
    await annotate('hourly', value);
    expect(await settle(fn, 'hourly')).toMatchObject({ outcome: 'stalled', reason: expect.stringContaining(RESTART) });
  }
});
