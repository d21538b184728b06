import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startCluster, startSink } from '../../cli/testing/index.ts';
import { HOUR, inMs, newTimer, timerFunction } from './support.ts';

const COUNT = 270;
const names = Array.from({ length: COUNT }, (_, i) => `many-${String(i).padStart(3, '0')}`);
let cluster, sink, proxy;
const run = (env) =>
  cluster.run(timerFunction, { via: proxy, env: { K_SINK: sink.url, ZEROLOOP_FANOUT_RATE: '5000', ...env } });
const fannedOut = () =>
  sink.events.filter(({ type }) => type === 'dev.zeroloop.reconcile').map(({ data }) => data.name);

/** Passes each follow-up back, as the Broker would. */
async function sweepToTheEnd(fn) {
  let sweeps = 1;
  expect((await fn.sweep()).status).toBe(200);
  for (; sink.events.at(-1).type === 'dev.zeroloop.sweep'; sweeps++) {
    expect((await fn.post(sink.events.pop().request)).status).toBe(200);
  }
  return sweeps;
}

beforeAll(async () => {
  [cluster, sink] = await Promise.all([startCluster({ functions: [timerFunction] }), startSink()]);
  proxy = await cluster.proxy();
  await cluster.apply(['many', 'few'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })));
  for (let i = 0; i < COUNT; i += 30) {
    await Promise.all(names.slice(i, i + 30).map((name) => newTimer(cluster, {}, { name, namespace: 'many' })));
  }
});
afterAll(() => Promise.all([cluster?.stop(), sink?.stop()]));
beforeEach(() => {
  proxy.reset();
  sink.events.length = 0;
  sink.status = 202;
});

test('a sweep lists in pages and posts one addressed event for each object', async () => {
  const fn = await run({ ZEROLOOP_WATCH_NAMESPACES: 'many', ZEROLOOP_INSTANCE: 'blue' });
  expect((await fn.sweep()).body).toMatchObject({ outcome: 'fanned-out', count: COUNT, writes: [] });
  expect(fannedOut()).toEqual(names);
  expect(sink.events[0]).toMatchObject({
    extensions: { function: 'blue' },
    data: { kind: 'Timer', namespace: 'many' },
  });
  expect(proxy.calls.filter(({ path }) => path.endsWith('/timers'))).toHaveLength(2);
});

test('a paced sweep hands the rest to follow-ups, which miss and repeat nothing', async () => {
  const fn = await run({ ZEROLOOP_WATCH_NAMESPACES: 'many', ZEROLOOP_FANOUT_RATE: '60', ZEROLOOP_DEADLINE: '6s' });
  expect(await sweepToTheEnd(fn)).toBeGreaterThan(1);
  expect(fannedOut()).toEqual(names);
});

test('an expired continue token does not lose the place', async () => {
  const fn = await run({ ZEROLOOP_WATCH_NAMESPACES: 'many' });
  proxy.fail(({ query }) => Boolean(query.continue), 410);
  await sweepToTheEnd(fn);
  expect(proxy.calls.map(({ status }) => status)).toContain(410);
  expect(fannedOut()).toEqual(names);
});

test('a sink that refuses fails the sweep', async () => {
  const fn = await run({});
  sink.status = 400;
  expect(await fn.sweep()).toMatchObject({ status: 503, body: { detail: expect.stringContaining('K_SINK') } });
});

test('a sweep finds the alarm of an object whose deletion was never announced', async () => {
  const fn = await run({ ZEROLOOP_WATCH_NAMESPACES: 'few' });
  const [kept, lost] = await Promise.all([1, 2].map(() => newTimer(cluster, { at: inMs(HOUR) }, { namespace: 'few' })));
  await Promise.all([fn.reconcile(kept.key), fn.reconcile(lost.key)]);
  await lost.vanish();
  await fn.sweep();
  expect(fannedOut()).toEqual([kept.key.name, lost.key.name]);
  for (const event of sink.events) await fn.post(event.request);
  expect(await lost.alarm()).toBeUndefined();
  expect(await kept.alarm()).toBeDefined();
});

test('without K_SINK a sweep reconciles in-process, and one failure does not starve the rest', async () => {
  const fn = await run({ ZEROLOOP_WATCH_NAMESPACES: 'default', K_SINK: undefined });
  await newTimer(cluster, { echo: 1 }, { name: 'a-failing' });
  const after = await newTimer(cluster, { echo: 1 }, { name: 'b-fine' });
  proxy.fail({ path: '/a-failing' }, 500);
  expect(await fn.sweep()).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining('default/a-failing') },
  });
  expect((await after.read()).status.echo).toBe(1);
  expect((await fn.sweep()).body.writes.map(({ name }) => name)).toEqual(['a-failing', 'a-failing']);
});
