import { describe, expect, test } from 'vitest';
import { eventually } from '../../cli/testing/index.ts';
import { ChaosEngine, ChaosSchedule } from '../../functions/chaos-schedule/kinds.ts';
import { timestamp } from '../../shared/index.ts';
import { key, NOW, named, repeating, source, T, useCluster } from './fixtures.ts';

const kit = useCluster();
const annotated = (name, value) => ({ annotations: { [`zeroloop.dev/${name}`]: value } });

test('now: one engine from the template, under our labels, and then completion', async () => {
  const { metadata } = await kit.add(
    'now',
    { ...NOW, unknownField: 'kept', engineTemplateSpec: { engineState: 'stop', chaosServiceAccount: 'runner' } },
    {
      labels: { team: 'a', app: 'mine', chaosUID: 'mine' },
      annotations: { a: 'b', 'zeroloop.dev/timezone': 'UTC', 'kubectl.kubernetes.io/last-applied-configuration': '{}' },
    },
  );
  await kit.pass('now', '12:00');
  const engine = await kit.engine('now');
  expect(engine.spec).toEqual({ engineState: 'active', chaosServiceAccount: 'runner' });
  expect(engine.metadata.labels).toEqual({ team: 'a', app: 'chaos-engine', chaosUID: metadata.uid });
  expect(engine.metadata.annotations).toEqual({ a: 'b' });
  expect(engine.metadata.ownerReferences).toMatchObject([{ uid: metadata.uid, blockOwnerDeletion: true }]);
  expect(await kit.schedule('now')).toMatchObject({
    spec: { scheduleState: 'active', unknownField: 'kept' },
    status: { schedule: { status: 'running', runInstances: 1 }, active: [{ name: 'now', uid: engine.metadata.uid }] },
  });

  await kit.finish('now');
  expect((await kit.pass('now', '12:01')).outcome).toBe('done');
  const { spec, status } = await kit.schedule('now');
  expect([spec.scheduleState, status.schedule.status, status.active]).toEqual(['complete', 'completed', undefined]);
  expect(await kit.reasons('now')).toEqual(['SawCompletedEngine', 'ScheduleCompleted', 'SuccessfulCreate']);
  expect((await kit.events('now'))[0].source.component).toBe('chaos-scheduler');
});

test('once: waits for its time, and does not run again when its engine is deleted or it is reactivated', async () => {
  await kit.add('once', { schedule: { once: { executionTime: T('12:30') } } });
  expect(await kit.pass('once', '12:00')).toMatchObject({ wakeAt: T('12:30'), writes: [] });
  await kit.pass('once', '12:31');
  await kit.remove('once');
  await kit.pass('once', '12:32');
  await kit.setState('once', 'active');
  await kit.pass('once', '12:33');
  expect(await kit.names('once')).toEqual([]);
  expect(await kit.reasons('once')).toEqual(['MissingEngine', 'ScheduleCompleted', 'SuccessfulCreate']);
});

test('Forbid delays a slot, but never to outside the window', async () => {
  await kit.add('forbid', repeating({ workHours: { includedHours: '12' } }));
  await kit.pass('forbid', '12:00');
  await kit.pass('forbid', '12:11');
  expect((await kit.pass('forbid', '12:12')).writes).toEqual([]);
  expect(await kit.reasons('forbid')).toEqual(['MissEngine', 'SuccessfulCreate']);
  await kit.finish(named('forbid', '12:00'));
  await kit.pass('forbid', '12:13');
  await kit.finish(named('forbid', '12:10'));
  expect((await kit.pass('forbid', '13:01')).wakeAt).toBe('2081-01-16T12:00:00Z');
  expect(await kit.names('forbid')).toEqual([named('forbid', '12:00'), named('forbid', '12:10')]);
});

test('Allow overlaps, and the end completes the schedule without forgetting its engines', async () => {
  const timeRange = { startTime: T('12:00'), endTime: T('12:15') };
  await kit.add('allow', repeating({ timeRange }, { concurrencyPolicy: 'Allow' }));
  await kit.pass('allow', '12:00');
  expect((await kit.pass('allow', '12:10')).wakeAt).toBe(T('12:15'));
  await kit.pass('allow', '12:20');
  const { schedule, active } = await kit.status('allow');
  expect([schedule.status, schedule.runInstances, active.length]).toEqual(['completed', 2, 2]);
});

test('Replace stops the active engine, and runs once it has stopped', async () => {
  await kit.add('replace', repeating({}, { concurrencyPolicy: 'Replace' }));
  await kit.pass('replace', '12:00');
  await kit.finish(named('replace', '12:00'), 'initialized');
  await kit.pass('replace', '12:10');
  expect(await kit.engines('replace')).toMatchObject([{ spec: { engineState: 'stop' } }]);
  await kit.finish(named('replace', '12:00'), 'stopped');
  await kit.pass('replace', '12:11');
  // This one the operator never started, so there is nothing to wait for.
  await kit.pass('replace', '12:20');
  expect((await kit.engines('replace')).map(({ spec }) => spec.engineState)).toEqual(['stop', 'stop', 'active']);
});

test('an aborted engine skips the slots so far, and blocks no later one', async () => {
  await kit.add('abort', repeating());
  await kit.pass('abort', '12:00');
  await kit.finish(named('abort', '12:00'), 'stopped');
  await kit.pass('abort', '12:11');
  await kit.pass('abort', '12:20');
  expect(await kit.names('abort')).toEqual([named('abort', '12:00'), named('abort', '12:20')]);
});

test('halt, resume, complete and reactivate', async () => {
  await kit.add('life', repeating());
  await kit.pass('life', '12:00');
  await kit.setState('life', 'halt');
  await kit.finish(named('life', '12:00'));
  expect((await kit.pass('life', '12:11')).outcome).toBe('done');
  expect(await kit.status('life')).toMatchObject({ schedule: { status: 'halted' } });
  expect((await kit.status('life')).active).toBeUndefined();

  await kit.setState('life', 'active');
  await kit.pass('life', '12:35');
  await kit.setState('life', 'complete');
  await kit.pass('life', '12:41');
  expect((await kit.status('life')).schedule.status).toBe('running');
  await kit.finish(named('life', '12:30'));
  await kit.pass('life', '12:42');
  expect((await kit.status('life')).schedule).toMatchObject({ status: 'completed', endTime: expect.any(String) });
  expect(await kit.names('life')).toEqual([named('life', '12:00'), named('life', '12:30')]);

  await kit.edit('life', { spec: repeating({ workDays: { includedDays: 'Fri' } }, { scheduleState: 'active' }) });
  await kit.pass('life', '12:43');
  expect((await kit.status('life')).schedule).toEqual({
    status: 'running',
    startTime: T('12:00'),
    runInstances: 2,
    expectedNextRunTime: '2081-01-17T00:00:00Z',
  });
});

test('a long interval keeps its gap, and an edit does not apply backwards', async () => {
  const every = (everyNthMinute) => repeating({ properties: { minChaosInterval: { minute: { everyNthMinute } } } });
  await kit.add('edited', { ...every(90), concurrencyPolicy: 'Allow' });
  await kit.pass('edited', '12:00');
  expect((await kit.pass('edited', '13:01')).wakeAt).toBe(T('14:00'));
  await kit.edit('edited', { spec: every(10) });
  expect((await kit.pass('edited', '13:15')).wakeAt).toBe(T('13:20'));
  expect(await kit.names('edited')).toHaveLength(1);
});

test('the zone annotation beats the default, and the hour step stays inside the hours', async () => {
  const properties = { minChaosInterval: { hour: { everyNthHour: 2 } } };
  const spec = repeating({ properties, workHours: { includedHours: '9' } });
  await kit.add('zoned', spec, annotated('timezone', 'america/new_york'));
  await kit.add('unzoned', spec);
  const env = { ZEROLOOP_TIMEZONE: 'Asia/Tokyo' };
  expect((await kit.pass('zoned', '12:00', { env })).wakeAt).toBe(T('14:00'));
  expect((await kit.pass('unzoned', '12:00', { env })).wakeAt).toBe('2081-01-16T00:00:00Z');
});

test('a starting deadline drops a late slot, and completes a late single run', async () => {
  await kit.add('late', repeating(), annotated('starting-deadline', '2m'));
  await kit.add('later', { schedule: { once: { executionTime: T('12:00') } } }, annotated('starting-deadline', '2m'));
  await kit.pass('late', '12:03');
  await kit.pass('late', '12:10');
  await kit.pass('later', '12:03');
  expect(await kit.names('late')).toEqual([named('late', '12:10')]);
  expect(await kit.reasons('late')).toEqual(['MissEngine', 'SuccessfulCreate']);
  expect(await kit.reasons('later')).toEqual(['MissEngine', 'ScheduleCompleted']);
});

test('the history limit spares running engines and the latest, which outlasts a wiped status', async () => {
  await kit.add('trim', repeating({}, { concurrencyPolicy: 'Allow' }), annotated('history-limit', '2'));
  const times = ['12:00', '12:10', '12:20', '12:30'];
  for (const time of times) await kit.pass('trim', time);
  const [running, ...finished] = times.map((time) => named('trim', time));
  for (const name of finished) await kit.finish(name);
  await kit.pass('trim', '12:31');
  expect(await kit.names('trim')).toEqual([running, ...finished.slice(1)]);

  await kit.edit('trim', { metadata: annotated('history-limit', '0') });
  await kit.pass('trim', '12:32');
  await kit.edit('trim', { status: null });
  expect((await kit.pass('trim', '12:33')).writes).toMatchObject([{ verb: 'patch' }]);
  expect(await kit.names('trim')).toEqual([running, finished.at(-1)]);
  expect(await kit.status('trim')).toMatchObject({ lastScheduleTime: T('12:30'), active: [{ name: running }] });
});

test('a long name is cut, and an engine that loses its labels still counts', async () => {
  const name = 'a'.repeat(70);
  await kit.add(name, repeating());
  await kit.pass(name, '12:00');
  const [engine] = await kit.names(name);
  expect(engine).toHaveLength(63);
  await kit.edit(engine, { metadata: { labels: null } }, ChaosEngine);
  await kit.pass(name, '12:10');
  expect(await kit.reasons(name)).toEqual(['MissEngine', 'SuccessfulCreate']);
});

test("a stranger's engine is not taken for ours, and the retry backs off", async () => {
  await kit.cluster.api.create(ChaosEngine, { metadata: key('taken'), spec: {} });
  await kit.add('taken', NOW);
  expect((await kit.pass('taken', '12:00')).wakeAt).toMatch(/T12:01:/);
  expect(await kit.pass('taken', '12:10')).toMatchObject({ wakeAt: expect.stringMatching(/T12:(19|2.):/), writes: [] });
  await kit.remove('taken');
  await kit.pass('taken', '12:20');
  expect(await kit.reasons('taken')).toEqual(['FailedCreate', 'SuccessfulCreate']);
});

test('a schedule that is being deleted creates nothing', async () => {
  await kit.cluster.api.delete(ChaosSchedule, await kit.add('going', NOW, { finalizers: ['example.com/hold'] }));
  expect(await kit.pass('going', '12:00')).toMatchObject({ outcome: 'gone', writes: [] });
});

test.each([
  ['timeless', { schedule: { once: {} } }, 'FailedNeedsStart: spec.schedule.once.executionTime'],
  [
    'backwards',
    repeating({ workHours: { includedHours: '22-2' } }),
    'FailedNeedsStart: spec.schedule.repeat.workHours',
  ],
  ['stopped', { ...NOW, scheduleState: 'stop' }, 'UnsupportedField: spec.scheduleState'],
])('the %s schedule is reported once, and not retried', async (name, spec, reason) => {
  await kit.add(name, spec);
  expect((await kit.pass(name, '12:00')).reason).toContain(reason);
  expect(await kit.pass(name, '12:01')).toMatchObject({ outcome: 'stalled', writes: [] });
  expect(await kit.reasons(name)).toEqual([reason.split(':')[0]]);
});

test('random is reported, and the schedule runs without it', async () => {
  await kit.add('random', repeating({ properties: { random: true, minChaosInterval: { hour: { everyNthHour: 1 } } } }));
  await kit.pass('random', '12:00');
  expect(await kit.reasons('random')).toEqual(['SuccessfulCreate', 'UnsupportedField']);
});

describe('woken by events and alarms alone', () => {
  test('it runs on time, traces a deleted engine, and falls quiet', async () => {
    const labels = { woken: 'yes' };
    const env = { ZEROLOOP_SELECTOR: 'woken=yes' };
    const dispatch = await kit.cluster.dispatch([source], { sweeps: false, idleMs: 60_000, env });
    const executionTime = timestamp(new Date(Date.now() + 4000));
    await kit.add('alarmed', { schedule: { once: { executionTime } } }, { labels });
    const rarely = { properties: { minChaosInterval: { hour: { everyNthHour: 100 } } }, timeRange: {} };
    await kit.add('traced', repeating(rarely), { labels });

    const { name } = await eventually(async () => (await kit.status('traced')).active.find(({ uid }) => uid) ?? false);
    await expect.poll(() => kit.reasons('alarmed')).toEqual(['SuccessfulCreate']);
    expect((await kit.engine('alarmed')).metadata.creationTimestamp >= executionTime).toBe(true);
    await dispatch.settled();
    await kit.remove(name);
    await kit.finish('alarmed');
    await expect.poll(() => kit.reasons('traced')).toEqual(['MissingEngine', 'SuccessfulCreate']);
    await expect.poll(async () => (await kit.schedule('alarmed')).spec.scheduleState).toBe('complete');
    await dispatch.settled();
    expect(await kit.names('traced')).toEqual([]);

    const before = dispatch.runs.length;
    await dispatch.sweep();
    await expect.poll(() => dispatch.runs.slice(before).filter((run) => run.object).length).toBeGreaterThanOrEqual(2);
    await dispatch.settled();
    expect(dispatch.runs.slice(before).flatMap((run) => run.writes)).toEqual([]);
  });
});
