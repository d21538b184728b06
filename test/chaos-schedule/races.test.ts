import { beforeAll, beforeEach, expect, test } from 'vitest';
import { eventually } from '../../cli/testing/index.ts';
import { key, NOW, named, repeating, source, T, useCluster } from './fixtures.ts';

const kit = useCluster();
const CREATE = { method: 'POST', path: '/chaosengines' };
const SAVE = { method: 'PATCH', path: '/chaosschedules/' };
let proxy;
beforeAll(async () => {
  proxy = await kit.cluster.proxy();
});
beforeEach(() => proxy.reset());

const creates = () => proxy.calls.filter(({ method, path }) => method === 'POST' && path.includes(CREATE.path));

/** Starts a pass and stalls it at a call. Gives a way to let it finish. */
async function stall(name, time, match, options) {
  const held = proxy.hold(match, options);
  const answer = (await kit.start(time, { via: proxy })).reconcile(key(name));
  await held.reached;
  return () => {
    held.release();
    return answer;
  };
}

test.each([
  ['in one slot', 'crowd', '12:01', '12:01'],
  ['across a slot boundary', 'boundary', '12:05', '12:10'],
])('40 simultaneous events over 2 processes %s give one engine, which stays deleted', async (_, name, ...times) => {
  const processes = await Promise.all(times.map((time) => kit.start(time, { via: proxy })));
  const burst = () => Promise.all(Array.from({ length: 40 }, (_, i) => processes[i % 2].reconcile(key(name))));
  await kit.add(name, repeating());
  // Both have decided to run before either claim lands.
  const claims = [proxy.hold(SAVE), proxy.hold(SAVE)];
  const answers = burst();
  await Promise.all(claims.map(({ reached }) => reached));
  for (const { release } of claims) release();
  expect(new Set((await answers).map(({ status }) => status))).toEqual(new Set([200]));
  const names = await kit.names(name);
  expect(names).toHaveLength(1);
  expect((await kit.status(name)).schedule.runInstances).toBe(1);
  expect((await kit.reasons(name)).filter((reason) => reason === 'SuccessfulCreate')).toHaveLength(1);

  await kit.remove(names[0]);
  await burst();
  expect(await kit.names(name)).not.toContain(names[0]);
});

test('a lost confirmation makes no second engine, even in the next slot', async () => {
  await kit.add('lost', repeating());
  proxy.cut(CREATE, { afterLanding: true, times: Infinity });
  expect((await (await kit.start('12:00', { via: proxy })).reconcile(key('lost'))).status).toBe(503);
  await kit.pass('lost', '12:10');
  expect(await kit.names('lost')).toEqual([named('lost', '12:00')]);
  expect(await kit.reasons('lost')).toEqual(['MissEngine', 'SuccessfulCreate']);
});

test.each([
  ['before', false],
  ['after', true],
])('a halt just %s the claim stops the create', async (name, after) => {
  await kit.add(name, repeating());
  const finish = await stall(name, '12:00', SAVE, { after });
  await kit.setState(name, 'halt');
  await finish();
  expect(creates()).toEqual([]);
  expect((await kit.status(name)).active).toBeUndefined();
});

test('a pass that is still under way when the window closes creates nothing', async () => {
  const fn = await kit.cluster.run(source, { via: proxy });
  // A busy machine may miss the whole window, and then gets a longer one.
  for (let seconds = 3; ; seconds *= 2) {
    const name = `closing-${seconds}`;
    const endTime = new Date(Date.now() + seconds * 1000);
    await kit.add(name, repeating({ timeRange: { endTime: endTime.toISOString() } }));
    const held = proxy.hold(SAVE, { after: true });
    const answer = fn.reconcile(key(name));
    const { body } = await held.reached;
    await eventually(() => new Date() > endTime);
    held.release();
    await answer;
    expect(creates()).toEqual([]);
    if (body.status.active) return expect((await kit.status(name)).schedule.status).toBe('completed');
  }
});

test('a quick halt and resume waits for a create that is on its way', async () => {
  await kit.add('quick', repeating());
  const finish = await stall('quick', '12:09', CREATE);
  await kit.setState('quick', 'halt');
  const env = { ZEROLOOP_DEADLINE: '3m' };
  await kit.pass('quick', '12:09:30', { env });
  await kit.setState('quick', 'active');
  expect((await kit.pass('quick', '12:10', { env })).wakeAt).toMatch(/T12:1[23]:/);
  await finish();
  await kit.pass('quick', '12:15', { env });
  expect(await kit.names('quick')).toEqual([named('quick', '12:00')]);
  expect(await kit.status('quick')).toMatchObject({ schedule: { runInstances: 1 }, active: [{}] });
});

test('a single run that was withdrawn runs after the resume', async () => {
  await kit.add('resumed', NOW);
  proxy.fail(CREATE, 403);
  await kit.pass('resumed', '12:00', { via: proxy });
  await kit.setState('resumed', 'halt');
  await kit.pass('resumed', '12:01');
  await kit.setState('resumed', 'active');
  await kit.pass('resumed', '12:05');
  expect(await kit.reasons('resumed')).toEqual(['FailedCreate', 'ScheduleHalted', 'SuccessfulCreate']);
});

test('an open claim is left alone by a slow clock, and withdrawn once the window has closed', async () => {
  await kit.add('skewed', repeating({ workHours: { includedHours: '12' } }));
  proxy.fail(CREATE, 403);
  await kit.pass('skewed', '12:00', { via: proxy });
  expect(await kit.pass('skewed', '11:55')).toMatchObject({ wakeAt: T('12:00'), writes: [] });
  await kit.pass('skewed', '13:00');
  expect(await kit.names('skewed')).toEqual([]);
  expect((await kit.status('skewed')).active).toBeUndefined();
});

test('a slow pass that creates a deleted engine again removes it at once', async () => {
  await kit.add('slow', NOW);
  const finish = await stall('slow', '12:00', CREATE);
  await kit.pass('slow', '12:00');
  await kit.remove('slow');
  await kit.pass('slow', '12:01');
  await finish();
  expect(creates()).toMatchObject([{ status: 201 }]);
  expect(await kit.names('slow')).toEqual([]);
  expect((await kit.status('slow')).schedule).toMatchObject({ status: 'completed', runInstances: 1 });
});

test('a completion that cannot be saved is a failure', async () => {
  await kit.add('unsaved', { ...NOW, scheduleState: 'complete' });
  proxy.fail(SAVE, 500, { times: Infinity });
  expect((await (await kit.start('12:00', { via: proxy })).reconcile(key('unsaved'))).status).toBe(503);
  expect(await kit.reasons('unsaved')).toEqual([]);
});

test('the pause after a slow withdrawal counts from when it landed', async () => {
  await kit.add('dawdling', repeating());
  proxy.fail(CREATE, 403);
  await kit.pass('dawdling', '12:00', { via: proxy });
  await kit.setState('dawdling', 'halt');
  const finish = await stall('dawdling', '12:01', SAVE);
  const sent = proxy.calls.at(-1).body.status.zeroloop.withdrawnClaim.time;
  const until = Date.now() + 3000;
  await eventually(() => Date.now() > until);
  await finish();
  const { time } = (await kit.status('dawdling')).zeroloop.withdrawnClaim;
  expect(Date.parse(time) - Date.parse(sent)).toBeGreaterThanOrEqual(3000);
});
