import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, startCluster, startSink } from '../../cli/testing/index.ts';
import { Cluster, Remedy } from '../../functions/remedy/kinds.ts';
import { Event } from '../../shared/protocols/events.ts';
import { ALWAYS, dns, karmadaOn, source, WHEN_DNS_FAILS } from './fixtures.ts';

const vectors = JSON.parse(readFileSync(new URL('vectors.json', import.meta.url), 'utf8'));
const STATUS = { method: 'PATCH', path: '/status' };
const HELD = { finalizers: ['example.com/hold'] };
const member1 = { name: 'member1' };
let cluster, karmada, proxy, fn;

beforeAll(async () => {
  cluster = await startCluster({ functions: [source] });
  karmada = karmadaOn(cluster);
  proxy = await cluster.proxy();
  fn = await cluster.run(source, { via: proxy });
});
afterAll(() => cluster?.stop());
beforeEach(async () => {
  proxy.reset();
  await karmada.clear();
});

const writes = () => proxy.calls.filter(({ method }) => method !== 'GET');

test.each(vectors)('as the Go controller: $name', async ({ cluster: { metadata, status }, remedies, actions }) => {
  // Only the server can set a deletionTimestamp.
  for (const remedy of remedies) {
    const stored = await karmada.addRemedy(remedy.metadata.name, remedy.spec, HELD);
    if (remedy.metadata.deletionTimestamp) await cluster.api.delete(Remedy, stored);
  }
  const stored = await karmada.addCluster(metadata.name, status, HELD);
  if (metadata.deletionTimestamp) await cluster.api.delete(Cluster, stored);
  expect((await fn.reconcile(metadata)).body.outcome).toBe(metadata.deletionTimestamp ? 'gone' : 'done');
  expect(await karmada.actionsOf(metadata.name)).toEqual(actions.length > 0 ? actions : undefined);
});

describe('writes', () => {
  test('hold the one field and the version read, and a converged Cluster gets none', async () => {
    const remedy = await karmada.addRemedy('r', WHEN_DNS_FAILS);
    const member = await karmada.addCluster('member1', dns('False'));
    await fn.changed(member);
    expect(writes().map(({ body }) => body)).toEqual([
      { metadata: { resourceVersion: member.metadata.resourceVersion }, status: { remedyActions: ['TrafficControl'] } },
    ]);

    proxy.reset();
    for (const answer of [await fn.changed(member), await fn.changed(remedy), await fn.sweep()]) {
      expect(answer.status).toBe(200);
    }
    expect(writes()).toEqual([]);
  });

  test('spare a Cluster that is gone or terminating, while a terminating Remedy still counts', async () => {
    await cluster.api.delete(Remedy, await karmada.addRemedy('r', ALWAYS, HELD));
    await cluster.api.delete(Cluster, await karmada.addCluster('leaving', { remedyActions: ['Old'] }, HELD));
    await karmada.addCluster('member1');
    expect((await fn.reconcile({ name: 'absent' })).body.outcome).toBe('gone');
    await fn.reconcile({ name: 'leaving' });
    await fn.sweep();
    expect(await karmada.actionsOf('leaving')).toEqual(['Old']);
    expect(await karmada.actionsOf('member1')).toEqual(['TrafficControl']);
  });

  test("take over the Go controller's list, and can clear it", async () => {
    const remedy = await karmada.addRemedy('r', ALWAYS);
    const member = await karmada.addCluster('member1', dns('True'));
    const answer = await cluster.connection.send({
      method: 'PUT',
      path: `/apis/${Cluster.apiVersion}/clusters/member1/status?fieldManager=karmada-controller-manager`,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ ...member, status: { ...member.status, remedyActions: ['TrafficControl'] } }),
    });
    expect(answer.status).toBe(200);
    await fn.sweep();
    expect(writes()).toEqual([]);

    await cluster.api.delete(Remedy, remedy);
    await fn.changed(remedy, 'delete');
    expect((await karmada.read('member1')).status).toEqual(dns('True'));
  });
});

describe("upstream's faults", () => {
  test('a new Cluster gets an unconditional Remedy', async () => {
    await karmada.addRemedy('r', ALWAYS);
    await fn.changed(await karmada.addCluster('member1'), 'add');
    expect(await karmada.actionsOf('member1')).toEqual(['TrafficControl']);
  });

  test('with every event lost, one sweep repairs Clusters that no Remedy selects too', async () => {
    await karmada.addRemedy('r', { ...WHEN_DNS_FAILS, clusterAffinity: { clusterNames: ['broken', 'mended'] } });
    await karmada.addCluster('broken', dns('False'));
    await karmada.addCluster('mended', { ...dns('True'), remedyActions: ['TrafficControl'] });
    await karmada.addCluster('unselected', { remedyActions: ['OfADeletedRemedy'] });
    await fn.sweep();
    const actions = await Promise.all(['broken', 'mended', 'unselected'].map(karmada.actionsOf));
    expect(actions).toEqual([['TrafficControl'], undefined, undefined]);
  });

  test('after a conflict the list is computed again', async () => {
    await karmada.addRemedy('r', WHEN_DNS_FAILS);
    await karmada.addCluster('member1', dns('False'));
    const write = proxy.hold(STATUS);
    const answer = fn.reconcile(member1);
    await write.reached;
    await karmada.setStatus('member1', dns('True'));
    write.release();
    expect((await answer).body.outcome).toBe('done');
    expect(writes().map(({ status }) => status)).toEqual([409]);
    expect(await karmada.actionsOf('member1')).toBeUndefined();
  });

  test("a Remedy's event fails when Clusters cannot be listed, and its redelivery works", async () => {
    await karmada.addCluster('member1');
    const remedy = await karmada.addRemedy('r', ALWAYS);
    proxy.fail({ path: /\/clusters$/ }, 503, { times: Infinity });
    expect((await fn.changed(remedy, 'add')).status).toBe(503);
    proxy.reset();
    await fn.changed(remedy, 'add');
    expect(await karmada.actionsOf('member1')).toEqual(['TrafficControl']);
  });
});

describe('races and failures', () => {
  test('a slow run takes back the action of a Remedy that was deleted meanwhile', async () => {
    const remedy = await karmada.addRemedy('r', ALWAYS);
    await karmada.addCluster('member1');
    const other = await cluster.run(source);
    const write = proxy.hold(STATUS);
    const slow = fn.reconcile(member1);
    await write.reached;
    await cluster.api.delete(Remedy, remedy);
    expect((await other.changed(remedy, 'delete')).body.writes).toEqual([]);
    write.release();
    await slow;
    expect(writes().map(({ body }) => body.status.remedyActions)).toEqual([['TrafficControl'], null]);
    expect(await karmada.actionsOf('member1')).toBeUndefined();
  });

  test.each([
    ['/remedies', 503],
    ['/remedies', 404],
    ['/remedies', 403],
    ['/clusters/member1', 503],
  ])('when %s answers %i the event fails and the actions stay', async (path, code) => {
    await karmada.addCluster('member1', { remedyActions: ['TrafficControl'] });
    proxy.fail({ path }, code, { times: Infinity });
    expect((await fn.reconcile(member1)).status).toBe(503);
    expect(await karmada.actionsOf('member1')).toEqual(['TrafficControl']);
  });

  test('five conflicts in a row end in a wake-up', async () => {
    await karmada.addRemedy('r', ALWAYS);
    await karmada.addCluster('member1');
    proxy.fail(STATUS, 409, { times: Infinity });
    expect((await fn.reconcile(member1)).body).toMatchObject({ outcome: 'waiting', wakeAt: expect.any(String) });
    expect(writes()).toHaveLength(5);
  });
});

describe('what the user is told', () => {
  test('an empty affinity is logged', async () => {
    await karmada.addRemedy('dormant', { ...ALWAYS, clusterAffinity: {} });
    await fn.changed(await karmada.addCluster('member1'));
    const warning = expect.stringMatching(/dormant.*spec\.clusterAffinity/);
    await eventually(() => expect(fn.logs).toContainEqual(expect.objectContaining({ warnings: [warning] })));
  });

  test('a wrong type stalls that Cluster alone, with one Warning Event', async () => {
    await karmada.addRemedy('r', WHEN_DNS_FAILS);
    const typo = await karmada.addCluster('a-typo', { ...dns(false), remedyActions: ['Kept'] });
    await karmada.addCluster('member1', dns('False'));
    const field = expect.stringMatching(/status\.conditions.*status/);
    expect((await fn.changed(typo)).body).toMatchObject({ outcome: 'stalled', reason: field });
    expect((await fn.sweep()).status).toBe(200);

    const events = (await cluster.api.list(Event)).filter((event) => event.involvedObject.name === 'a-typo');
    expect(events).toMatchObject([{ type: 'Warning', reason: 'InvalidSpec', message: field }]);
    expect(await karmada.actionsOf('a-typo')).toEqual(['Kept']);
    expect(await karmada.actionsOf('member1')).toEqual(['TrafficControl']);
  });
});

test('a narrowed Remedy fans out the names of just the Clusters that differ', async () => {
  const sink = await startSink();
  onTestFinished(sink.stop);
  const fanning = await cluster.run(source, { env: { K_SINK: sink.url } });
  const remedy = await karmada.addRemedy('r', { ...ALWAYS, clusterAffinity: { clusterNames: ['kept'] } });
  await karmada.addCluster('kept', { remedyActions: ['TrafficControl'] });
  await karmada.addCluster('dropped', { remedyActions: ['TrafficControl'] });
  await karmada.addCluster('never');
  expect((await fanning.changed(remedy)).body.outcome).toBe('fanned-out');
  expect(sink.events.map(({ data }) => data)).toEqual([
    { apiVersion: Cluster.apiVersion, kind: 'Cluster', name: 'dropped' },
  ]);
  await fanning.post(sink.events[0].request);
  expect(await karmada.actionsOf('dropped')).toBeUndefined();
});
