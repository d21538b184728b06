import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startCluster } from '../../cli/testing/index.ts';
import { refTo } from '../../shared/api/kind.ts';
import { Event } from '../../shared/protocols/events.ts';
import { newTimer, timerFunction, verbsOf } from './support.ts';
import { ConfigMap, Timer } from './timer/index.ts';

let cluster, proxy, fn, slow;
const objectRead = { method: 'GET', path: '/timers/' };
const statusWrite = { method: 'PATCH', path: '/status' };
const eventsOf = async ({ key }) => (await cluster.api.list(Event)).filter((e) => e.involvedObject.name === key.name);

beforeAll(async () => {
  cluster = await startCluster({ functions: [timerFunction] });
  proxy = await cluster.proxy();
  [fn, slow] = await Promise.all([cluster.run(timerFunction), cluster.run(timerFunction, { via: proxy })]);
});
afterAll(() => cluster?.stop());
beforeEach(() => proxy.reset());

describe('writes', () => {
  test('objects pass through unaltered, long integers included, and a converged one is not written', async () => {
    const echo = { from: [{}], long: 9007199254740993n, text: ':12345678901234567890', constructor: 'x' };
    const timer = await newTimer(cluster, { echo });
    await fn.reconcile(timer.key);
    expect(await cluster.kubectl('get', 'timer', timer.key.name, '-o=jsonpath={.status.echo.long}')).toBe(
      '9007199254740993',
    );
    expect((await timer.read()).status.echo).toEqual(echo);
    await slow.reconcile(timer.key);
    expect(proxy.calls.map(({ method }) => method)).toEqual(['GET']);
  });

  test('a write from a stale read is refused, and the pass starts again', async () => {
    const timer = await newTimer(cluster, { echo: 'old' });
    const held = proxy.hold(statusWrite);
    const pass = slow.reconcile(timer.key);
    await held.reached;
    await timer.patch({ spec: { echo: 'new' } });
    held.release();
    expect((await pass).body.outcome).toBe('done');
    expect((await timer.read()).status.echo).toBe('new');
  });

  test('an object that is deleted between read and write is gone, not an error', async () => {
    const timer = await newTimer(cluster, { echo: 1 });
    const held = proxy.hold(statusWrite);
    const pass = slow.reconcile(timer.key);
    await held.reached;
    await timer.vanish();
    held.release();
    expect((await pass).body.outcome).toBe('gone');
  });

  test('a run writes nothing after its deadline', async () => {
    const hurried = await cluster.run(timerFunction, { env: { ZEROLOOP_DEADLINE: '3s' } });
    const [late, witness] = [
      await newTimer(cluster, { echo: 1, dawdleMs: 3200 }),
      await newTimer(cluster, { dawdleMs: 1500 }),
    ];
    expect(await hurried.reconcile(late.key)).toMatchObject({
      status: 503,
      body: { detail: expect.stringMatching(/deadline/) },
    });
    await hurried.reconcile(witness.key);
    expect((await late.read()).status).toBeUndefined();
  });

  test.each([403, 404, 500])('a read that is answered %i is a 503, never "gone"', async (status) => {
    const timer = await newTimer(cluster);
    proxy.fail(objectRead, status);
    expect((await slow.reconcile(timer.key)).status).toBe(503);
  });
});

describe('one process', () => {
  test('events that arrive during a run share one follow-up, and other objects do not wait', async () => {
    const [timer, other] = [await newTimer(cluster, { echo: 1 }), await newTimer(cluster)];
    await fn.reconcile(timer.key);
    const held = proxy.hold(objectRead, { after: true });
    const first = slow.reconcile(timer.key);
    await held.reached;
    await timer.patch({ spec: { echo: 2 } });
    const rest = Array.from({ length: 20 }, () => slow.reconcile(timer.key));
    await slow.reconcile(other.key);
    held.release();
    expect(verbsOf(await first)).toEqual([]);
    expect((await Promise.all(rest)).map(verbsOf)).toEqual(Array(20).fill(['patch Timer']));
    await expect
      .poll(() => slow.logs.filter(({ object }) => object?.name === timer.key.name).map(({ events }) => events))
      .toEqual([undefined, 20]);
  });

  test('a run is one log line', async () => {
    const timer = await newTimer(cluster, { stall: 'spec.stall is set' });
    await fn.reconcile(timer.key);
    await expect
      .poll(() => fn.logs.filter(({ object }) => object?.name === timer.key.name))
      .toEqual([
        expect.objectContaining({
          object: refTo(Timer, timer.key),
          trigger: 'dev.zeroloop.reconcile',
          eventId: expect.stringMatching(/^[-\da-f]{36}$/),
          outcome: 'stalled',
          reason: 'Told: spec.stall is set',
          durationMs: expect.any(Number),
        }),
      ]);
  });

  test('SIGTERM finishes the work in flight', async () => {
    const leaving = await cluster.run(timerFunction, { via: proxy });
    const timer = await newTimer(cluster, { echo: 1 });
    const held = proxy.hold(objectRead);
    const pass = leaving.reconcile(timer.key);
    await held.reached;
    const exit = leaving.stop();
    await expect
      .poll(() =>
        fetch(`${leaving.url}/health/readiness`).then(
          () => 'open',
          () => 'closed',
        ),
      )
      .toBe('closed');
    held.release();
    expect((await pass).body.outcome).toBe('done');
    expect(await exit).toBe(0);
    expect((await timer.read()).status.echo).toBe(1);
  });
});

describe('problems that the user must mend', () => {
  test('a wrong type stalls the object with one Warning that names the field, and it can still be deleted', async () => {
    const timer = await newTimer(cluster);
    await fn.reconcile(timer.key);
    await timer.patch({ spec: { at: 5 } });
    const answers = await Promise.all([fn, slow].map((instance) => instance.reconcile(timer.key)));
    expect(answers.map(({ body }) => body.outcome)).toEqual(['stalled', 'stalled']);
    proxy.reset();
    await slow.reconcile(timer.key);
    expect(proxy.calls.filter(({ method }) => method !== 'GET')).toEqual([]);
    expect(await eventsOf(timer)).toMatchObject([
      {
        type: 'Warning',
        reason: 'InvalidSpec',
        message: expect.stringContaining('spec.at: expected string, received number'),
      },
    ]);
    await timer.delete();
    expect(verbsOf(await fn.reconcile(timer.key))).toEqual(['patch Timer']);
    expect(await timer.read()).toBeUndefined();
  });

  test('a Warning that could not be stored is tried again', async () => {
    const timer = await newTimer(cluster, { stall: 'told to' });
    proxy.fail({ method: 'POST', path: '/events' }, 500);
    expect((await slow.reconcile(timer.key)).status).toBe(503);
    expect(verbsOf(await slow.reconcile(timer.key))).toEqual(['create Event']);
  });
});

describe('scope and finalizers', () => {
  test("a paused object is left alone, but its deletion is finished, sparing others' finalizers", async () => {
    const timer = await newTimer(cluster, {}, { finalizers: ['test.dev/other'] });
    await fn.reconcile(timer.key);
    await timer.patch({ metadata: { annotations: { 'zeroloop.dev/paused': 'true' } }, spec: { echo: 1 } });
    expect((await fn.reconcile(timer.key)).body).toMatchObject({ outcome: 'ignored', writes: [] });
    await timer.delete();
    expect((await fn.reconcile(timer.key)).body.outcome).toBe('gone');
    expect((await timer.read()).metadata.finalizers).toEqual(['test.dev/other']);
  });

  test('outside the selector, only a deletion with our stamp is finished, also by a sweep', async () => {
    await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'scoped' } });
    const env = { ZEROLOOP_SELECTOR: 'team in (a)', ZEROLOOP_INSTANCE: 'team-a', ZEROLOOP_WATCH_NAMESPACES: 'scoped' };
    const scoped = await cluster.run(timerFunction, { env });
    const ours = await newTimer(cluster, {}, { namespace: 'scoped', labels: { team: 'a' } });
    const theirs = await newTimer(cluster, {}, { namespace: 'scoped', finalizers: ['test.zeroloop.dev/timer'] });
    const elsewhere = await newTimer(cluster, {}, { labels: { team: 'a' } });
    expect((await scoped.sweep()).body.count).toBe(1);
    expect((await ours.read()).metadata.annotations).toEqual({ 'zeroloop.dev/managed-by': 'team-a' });
    expect((await scoped.reconcile(elsewhere.key)).body).toMatchObject({ outcome: 'ignored', writes: [] });

    await ours.patch({ metadata: { labels: null } });
    await Promise.all([ours.delete(), theirs.delete()]);
    await scoped.sweep();
    expect((await scoped.reconcile(theirs.key)).body.outcome).toBe('ignored');
    expect(await ours.read()).toBeUndefined();
    expect(await theirs.read()).toBeDefined();
  });
});

test('two instances that select one object do not keep restamping it', async () => {
  const timer = await newTimer(cluster);
  await fn.reconcile(timer.key);
  const canary = await cluster.run(timerFunction, { env: { ZEROLOOP_INSTANCE: 'canary' } });
  expect(verbsOf(await canary.reconcile(timer.key))).toEqual([]);
});

describe('children', () => {
  test('a child leads to its parent, also once it is deleted, and does not inherit our annotations', async () => {
    const timer = await newTimer(cluster, { child: 'traced' }, { annotations: { note: 'kept' } });
    await fn.reconcile(timer.key);
    const child = await cluster.api.get(ConfigMap, { namespace: 'default', name: 'traced' });
    expect(child.metadata.annotations).toEqual({ note: 'kept' });
    expect((await fn.changed(child)).body.object).toEqual(refTo(Timer, timer.key));
    await cluster.api.delete(ConfigMap, child);
    expect((await fn.changed(child, 'delete')).body).toMatchObject({ object: refTo(Timer, timer.key), writes: [] });
    expect((await fn.changed({ ...child, metadata: { namespace: 'default', name: 'stranger' } })).body.outcome).toBe(
      'ignored',
    );
  });

  test("a slow pass that holds another's claim does not bring back a deleted child", async () => {
    const timer = await newTimer(cluster, { child: 'once' });
    proxy.cut({ method: 'POST', path: '/configmaps' }, { times: Number.POSITIVE_INFINITY });
    expect((await slow.reconcile(timer.key)).status).toBe(503);
    proxy.reset();
    const held = proxy.hold(objectRead, { after: true });
    const pass = slow.reconcile(timer.key);
    await held.reached;
    expect(verbsOf(await fn.reconcile(timer.key))).toEqual(['create ConfigMap', 'patch Timer']);
    await cluster.kubectl('delete', 'configmap', 'once');
    held.release();
    expect(verbsOf(await pass)).toEqual([]);
  });

  test("a stranger's object of the claimed name is not taken for ours", async () => {
    await cluster.api.create(ConfigMap, { metadata: { namespace: 'default', name: 'taken' } });
    const timer = await newTimer(cluster, { child: 'taken' });
    expect((await fn.reconcile(timer.key)).body).toMatchObject({
      outcome: 'waiting',
      reason: expect.stringMatching(/belongs/),
    });
    expect((await timer.read()).status).toEqual({ child: 'taken' });
  });
});
