import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startCluster, startSink } from '../../cli/testing/index.ts';
import { alarmSchedule, PingSource } from '../../shared/runtime/alarm-format.ts';
import { HOUR, inMs, newTimer, timerFunction, verbsOf } from './support.ts';

// `later` and `laterSlow` live 90 minutes ahead, so an alarm for an hour from now is spent for them alone.
let cluster, sink, proxy, fn, slow, later, laterSlow;
const alarmWrite = (method) => ({ method, path: '/pingsources' });
const objectRead = { method: 'GET', path: '/timers/' };

beforeAll(async () => {
  [cluster, sink] = await Promise.all([startCluster({ functions: [timerFunction] }), startSink()]);
  proxy = await cluster.proxy();
  const ahead = { clockOffsetMs: 1.5 * HOUR };
  [fn, slow, later, laterSlow] = await Promise.all(
    [{}, { via: proxy }, ahead, { ...ahead, via: proxy }].map((options) =>
      cluster.run(timerFunction, { env: { K_SINK: sink.url }, ...options }),
    ),
  );
});
afterAll(() => Promise.all([cluster?.stop(), sink?.stop()]));
beforeEach(() => proxy.reset());

async function armedTimer(ms = HOUR) {
  const at = inMs(ms);
  const timer = await newTimer(cluster, { at });
  await fn.reconcile(timer.key);
  expect(await timer.alarmTime()).toBe(at);
  return { ...timer, at };
}

test('a wake-up becomes a PingSource for that second, and a second pass writes nothing', async () => {
  const timer = await armedTimer();
  const { spec } = await timer.alarm();
  expect(spec).toMatchObject({
    schedule: alarmSchedule(new Date(timer.at)),
    timezone: 'UTC',
    sink: { uri: sink.url },
    ceOverrides: { extensions: { function: 'timer' } },
  });
  expect(JSON.parse(spec.data)).toEqual({ apiVersion: 'test.zeroloop.dev/v1', kind: 'Timer', ...timer.key });
  expect((await fn.reconcile(timer.key)).body).toMatchObject({ outcome: 'waiting', wakeAt: timer.at, writes: [] });
});

test('a time beyond 300 days is reached in hops, without a write on each pass', async () => {
  const at = inMs(24_000 * HOUR);
  const timer = await newTimer(cluster, { at });
  expect((await fn.reconcile(timer.key)).body.wakeAt).toBe(at);
  expect((Date.parse(await timer.alarmTime()) - Date.now()) / (24 * HOUR)).toBeCloseTo(300, 1);
  expect(verbsOf(await later.reconcile(timer.key))).toEqual([]);
});

test('a pending alarm moves earlier, but is neither moved later nor deleted', async () => {
  const timer = await armedTimer(2 * HOUR);
  const earlier = inMs(HOUR);
  for (const at of [earlier, inMs(3 * HOUR), null]) {
    await timer.patch({ spec: { at } });
    await fn.reconcile(timer.key);
    expect(await timer.alarmTime()).toBe(earlier);
  }
});

test('a spent alarm is moved later, or deleted', async () => {
  const [moved, deleted] = [await armedTimer(), await armedTimer()];
  const at = inMs(5 * HOUR);
  await moved.patch({ spec: { at } });
  expect(verbsOf(await later.ring(moved.key))).toEqual(['patch PingSource']);
  expect(await moved.alarmTime()).toBe(at);
  expect(verbsOf(await later.ring(deleted.key))).toEqual(['delete PingSource']);
});

test('an alarm is judged before the object is read: one that is spent only afterwards stays', async () => {
  const timer = await armedTimer();
  await timer.patch({ spec: { at: null } });
  const due = inMs(6000);
  await cluster.api.patch(PingSource, await timer.alarm(), {
    metadata: { annotations: { 'zeroloop.dev/wake-at': due } },
  });
  const held = proxy.hold(objectRead, { after: true });
  const pass = slow.reconcile(timer.key);
  await held.reached;
  expect(proxy.calls.map(({ path }) => path.split('/').at(-2))).toEqual(['pingsources', 'timers']);
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(due));
  held.release();
  expect(verbsOf(await pass)).toEqual([]);
  expect(await timer.alarmTime()).toBe(due);
});

test('of two passes that create an alarm, the loser starts again and the earlier time stands', async () => {
  const timer = await newTimer(cluster, { at: inMs(3 * HOUR) });
  const held = proxy.hold(alarmWrite('POST'));
  const pass = slow.reconcile(timer.key);
  await held.reached;
  const at = inMs(HOUR);
  await timer.patch({ spec: { at } });
  await fn.reconcile(timer.key);
  held.release();
  expect((await pass).body.wakeAt).toBe(at);
  expect(await timer.alarmTime()).toBe(at);
});

/** Holds a ring's write to the spent alarm, and meanwhile gives the timer a new time. */
async function editDuringRing(method, staleTime) {
  const timer = await armedTimer();
  await timer.patch({ spec: { at: staleTime } });
  const held = proxy.hold(alarmWrite(method));
  const pass = laterSlow.ring(timer.key);
  await held.reached;
  const at = inMs(4 * HOUR);
  await timer.patch({ spec: { at } });
  return { timer, held, pass, at };
}

test.each([
  ['deletion', 'DELETE', null],
  ['move', 'PATCH', inMs(9 * HOUR)],
])('a slow %s of a spent alarm does not undo a newer aim', async (_name, method, staleTime) => {
  const { timer, held, pass, at } = await editDuringRing(method, staleTime);
  await later.reconcile(timer.key);
  held.release();
  expect(verbsOf(await pass)).toEqual([]);
  expect(await timer.alarmTime()).toBe(at);
});

test.each([
  ['deleting', 'DELETE', null],
  ['moving', 'PATCH', inMs(9 * HOUR)],
])('after %s a spent alarm that another pass relied on, the object is read again', async (_name, method, staleTime) => {
  const { timer, held, pass, at } = await editDuringRing(method, staleTime);
  expect(verbsOf(await fn.reconcile(timer.key))).toEqual([]);
  held.release();
  await pass;
  expect(await timer.alarmTime()).toBe(at);
});

test("a gone object's alarm is deleted, and comes back if the object does meanwhile", async () => {
  const timer = await armedTimer();
  await timer.vanish();
  const held = proxy.hold(alarmWrite('DELETE'));
  const pass = slow.reconcile(timer.key);
  await held.reached;
  await timer.create({ at: timer.at });
  expect(verbsOf(await fn.reconcile(timer.key))).toEqual(['patch Timer']);
  held.release();
  expect(verbsOf(await pass)).toEqual(['delete PingSource', 'create PingSource']);

  await timer.delete();
  expect((await fn.reconcile(timer.key)).body.outcome).toBe('gone');
  expect(await timer.alarm()).toBeUndefined();
});

test('an alarm that is still terminating is not reused', async () => {
  const timer = await armedTimer();
  const held = await cluster.api.patch(PingSource, await timer.alarm(), {
    metadata: { finalizers: ['test.dev/hold'] },
  });
  await cluster.api.delete(PingSource, held);
  expect(await fn.reconcile(timer.key)).toMatchObject({
    status: 503,
    body: { detail: expect.stringMatching(/being deleted/) },
  });
  await cluster.api.patch(PingSource, await timer.alarm(), { metadata: { finalizers: null } });
  expect(verbsOf(await fn.reconcile(timer.key))).toEqual(['create PingSource']);
});

test('a ring less than a minute early answers 503, and a much earlier one does not', async () => {
  const [soon, far] = [await armedTimer(55_000), await armedTimer()];
  expect((await fn.ring(soon.key)).status).toBe(503);
  expect((await fn.reconcile(soon.key)).status).toBe(200);
  expect((await fn.ring(far.key)).status).toBe(200);
});

test('a ring that is due is not early for the alarm that its own pass sets', async () => {
  const timer = await armedTimer();
  await timer.patch({ spec: { at: inMs(1.5 * HOUR + 50_000), echo: 'makes the pass write' } });
  expect(verbsOf(await later.ring(timer.key))).toEqual(['patch Timer', 'patch PingSource']);
});

test('a ring for an earlier aim is not early', async () => {
  const timer = await armedTimer(55_000);
  const { data, ceOverrides } = (await timer.alarm()).spec;
  const ring = (wakeat) =>
    fn.post({
      headers: {
        'ce-specversion': '1.0',
        'ce-id': '1',
        'ce-source': 's',
        'ce-type': 'dev.knative.sources.ping',
        'ce-wakeat': wakeat,
      },
      body: data,
    });
  expect((await ring(ceOverrides.extensions.wakeat)).status).toBe(503);
  expect((await ring(inMs(-1000))).status).toBe(200);
});

test('a pass that is refused says so on the object, and its spent alarm backs off', async () => {
  const timer = await armedTimer();
  await timer.patch({ spec: { echo: 1 } });
  proxy.fail({ method: 'PATCH', path: '/status' }, 403);
  expect((await laterSlow.ring(timer.key)).status).toBe(503);
  expect(Date.parse(await timer.alarmTime())).toBeGreaterThan(Date.now() + 1.5 * HOUR);
  expect(await cluster.kubectl('get', 'events', `--field-selector=involvedObject.name=${timer.key.name}`)).toContain(
    'Refused',
  );
});

test('an alarm that is stored after its own time fails the pass, and redelivery makes up for it', async () => {
  const timer = await newTimer(cluster, { spin: true });
  const held = proxy.hold(alarmWrite('POST'));
  const pass = slow.reconcile(timer.key);
  const { body } = await held.reached;
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(body.metadata.annotations['zeroloop.dev/wake-at']));
  held.release();
  expect((await pass).status).toBe(503);
  expect(verbsOf(await fn.reconcile(timer.key))).toEqual(['patch PingSource']);
});

test.each([
  ['paused', { metadata: { annotations: { 'zeroloop.dev/paused': 'true' } } }, {}],
  ['stalled', { spec: { stall: 'told to' } }, {}],
  ['unselected', {}, { ZEROLOOP_SELECTOR: 'team=a' }],
  ['out-of-namespace', {}, { ZEROLOOP_WATCH_NAMESPACES: 'other' }],
])('the pass of a %s object removes its spent alarm', async (_name, changes, env) => {
  const timer = await armedTimer();
  await timer.patch({ spec: { at: inMs(5 * HOUR) } });
  await timer.patch(changes);
  const scoped = await cluster.run(timerFunction, { env: { K_SINK: sink.url, ...env }, clockOffsetMs: 1.5 * HOUR });
  expect((await scoped.ring(timer.key)).body.outcome).toMatch(/ignored|stalled/);
  expect(await timer.alarm()).toBeUndefined();
  await scoped.stop();
});

test('a pass that never settles backs off, up to the sweep period', async () => {
  const timer = await newTimer(cluster, { spin: true });
  const delayOf = async (answer, offset) => Date.parse((await answer).body.wakeAt) - Date.now() - offset;
  expect(await delayOf(fn.reconcile(timer.key), 0)).toBeLessThan(5000);
  expect((await delayOf(later.ring(timer.key), 1.5 * HOUR)) / 60_000).toBeCloseTo(30, 0);
});

test("without K_SINK an alarm goes to the function's Service, and with neither there is none", async () => {
  const timer = await armedTimer();
  const direct = await cluster.run(timerFunction, { env: { K_SERVICE: 'timer' } });
  await direct.reconcile(timer.key);
  expect((await timer.alarm()).spec.sink).toEqual({
    ref: { apiVersion: 'serving.knative.dev/v1', kind: 'Service', name: 'timer' },
  });

  const unarmed = await newTimer(cluster, { at: timer.at });
  const alone = await cluster.run(timerFunction);
  expect((await alone.reconcile(unarmed.key)).body).toMatchObject({ outcome: 'waiting', wakeAt: timer.at });
  expect(await unarmed.alarm()).toBeUndefined();
});
