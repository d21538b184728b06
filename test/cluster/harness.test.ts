import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { certificateUser } from '../../cli/cluster/index.ts';
import { request } from '../../cli/cluster/requests.ts';
import { eventually, startCluster, startSink } from '../../cli/testing/index.ts';
import { connect } from '../../shared/connection/index.ts';
import definition, { Note } from './stamp/index.ts';

const stamp = { definition, entry: fileURLToPath(new URL('stamp/index.ts', import.meta.url)) };
const NOTES = '/apis/test.zeroloop.dev/v1/namespaces/default/notes';
const HOUR_MS = 3_600_000;

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ functions: [stamp], controllers: ['garbagecollector'] });
});
afterAll(() => cluster?.stop());

const note = (name, metadata = {}) => ({ apiVersion: Note.apiVersion, kind: 'Note', metadata: { name, ...metadata } });
const read = (name) => cluster.api.get(Note, { namespace: 'default', name });
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }],
});

describe('the control plane', () => {
  test('applies YAML as kubectl reads it', async () => {
    const fields = 'a: yes, b: 0644, c: 2030-01-01, d: 10:30, e: 9007199254740993, f: "no"';
    await cluster.apply(`---\n{apiVersion: ${Note.apiVersion}, kind: Note, metadata: {name: yaml}, ${fields}}\n---\n`);
    expect(await read('yaml')).toMatchObject({
      a: true,
      b: 420,
      c: '2030-01-01',
      d: '10:30',
      e: 2n ** 53n + 1n,
      f: 'no',
    });
    expect(await cluster.kubectl('get', 'note', 'yaml', '-o', 'jsonpath={.b}')).toBe('420');
  });

  test('names what is wrong with a manifest', async () => {
    await expect(cluster.apply({ kind: 'Note' })).rejects.toThrow('manifest 1 needs apiVersion');
    await expect(cluster.apply({ ...note('x'), apiVersion: 'other.dev/v1' })).rejects.toThrow('does not serve Note');
    const misspelt = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'x' }, dta: {} };
    await expect(cluster.apply(misspelt)).rejects.toThrow('dta');
  });

  test('knows a user by client certificate, and grants nothing unasked', async () => {
    const { authority, writeKubeconfig } = cluster.controlPlane;
    const user = certificateUser(await authority.issueClient('visitor', []));
    const connection = connect({ kubeconfig: writeKubeconfig({ user }) });
    await expect(request(connection, 'GET', NOTES)).rejects.toThrow('User "visitor" cannot list');
    connection.close();
  });

  test('guards owner references, as hardened clusters do', async () => {
    const [owner] = await cluster.apply([note('guarded-owner'), note('guarded')]);
    const connection = connect({ kubeconfig: await cluster.kubeconfigFor(stamp) });
    const adopt = request(
      connection,
      'PATCH',
      `${NOTES}/guarded`,
      { metadata: ownedBy(owner) },
      'application/merge-patch+json',
    );
    await expect(adopt).rejects.toThrow('cannot set an ownerRef');
    connection.close();
  });

  test('runs the controllers asked for', async () => {
    const [owner] = await cluster.apply(note('owner'));
    await cluster.apply(note('child', ownedBy(owner)));
    await cluster.api.delete(Note, owner);
    await eventually(async () => expect(await read('child')).toBeUndefined());
  });
});

describe('a function', () => {
  test('runs by a shifted clock', async () => {
    const [object] = await cluster.apply(note('clock'));
    const fn = await cluster.run(stamp, { clockOffsetMs: 48 * HOUR_MS });
    const before = Date.now();
    expect(await fn.changed(object, 'add')).toMatchObject({ status: 200, body: { outcome: 'done' } });
    const unshifted = Date.parse((await read('clock')).stampedAt) - 48 * HOUR_MS;
    expect(unshifted).toBeGreaterThanOrEqual(before);
    expect(unshifted).toBeLessThanOrEqual(Date.now());
    expect(await fn.stop()).toBe(0);
    expect(fn.logs).toMatchObject([{ message: 'listening' }, { outcome: 'done' }]);
  });

  test('fans out to the sink, whose events can be passed on', async () => {
    await cluster.apply(note('swept', { labels: { swept: 'yes' } }));
    const sink = await startSink();
    const fn = await cluster.run(stamp, { env: { K_SINK: sink.url, ZEROLOOP_SELECTOR: 'swept=yes' } });
    await fn.sweep();
    await sink.stop();
    expect(sink.events).toMatchObject([{ type: 'dev.zeroloop.reconcile', data: { name: 'swept' } }]);
    expect(sink.events[0].extensions).toEqual({ function: 'stamp' });
    expect((await fn.post(sink.events[0].request)).body.outcome).toBe('done');
  });

  test('that cannot start says why', async () => {
    await expect(cluster.run(stamp, { env: { ZEROLOOP_DEADLINE: 'soon' } })).rejects.toThrow('ZEROLOOP_DEADLINE');
  });
});

describe('the proxy', () => {
  let proxy;
  let connection;
  beforeAll(async () => {
    proxy = await cluster.proxy();
    connection = connect({ kubeconfig: await cluster.kubeconfigFor(stamp, { via: proxy }) });
    return () => connection.close();
  });
  beforeEach(() => proxy.reset());

  const write = (name) => request(connection, 'PATCH', `${NOTES}/${name}`, { seen: 1 }, 'application/merge-patch+json');

  test("records calls and passes on the function's own credentials", async () => {
    const path = '/api/v1/secrets';
    await expect(request(connection, 'GET', `${path}?limit=1`)).rejects.toThrow('system:serviceaccount:zeroloop:stamp');
    expect(proxy.calls).toEqual([{ method: 'GET', path, query: { limit: '1' }, status: 403 }]);
  });

  test.each([false, true])('holds a call (after landing: %s)', async (after) => {
    const name = `held-${after}`;
    await cluster.apply(note(name));
    const held = proxy.hold({ method: 'PATCH', path: name }, { after });
    const answer = write(name);
    expect(await held.reached).toMatchObject({ body: { seen: 1 } });
    if (after) await eventually(async () => (await read(name)).seen === 1);
    else expect((await read(name)).seen).toBeUndefined();
    expect(proxy.calls[0].status).toBeUndefined();
    held.release();
    expect(await answer).toMatchObject({ seen: 1 });
  });

  test('lands a held write after its function has died', async () => {
    const [object] = await cluster.apply(note('late'));
    const fn = await cluster.run(stamp, { via: proxy });
    const held = proxy.hold({ method: 'PATCH' });
    const unanswered = expect(fn.reconcile(object.metadata)).rejects.toThrow();
    await held.reached;
    await fn.kill();
    await unanswered;
    held.release();
    await eventually(async () => expect(await read('late')).toHaveProperty('stampedAt'));
  });

  test.each([
    ['fail', false],
    ['fail', true],
    ['cut', false],
    ['cut', true],
  ])('can %s a call (after landing: %s)', async (fault, afterLanding) => {
    const name = `${fault}-${afterLanding}`;
    await cluster.apply(note(name));
    const match = { method: 'PATCH', path: /notes/g };
    if (fault === 'fail') proxy.fail(match, 500, { times: 2, afterLanding });
    else proxy.cut(match, { times: Infinity, afterLanding });
    await expect(write(name)).rejects.toThrow();
    await expect(write(name)).rejects.toThrow();
    expect((await read(name)).seen).toBe(afterLanding ? 1 : undefined);
    if (fault === 'cut') proxy.reset();
    expect(await write(name)).toMatchObject({ seen: 1 });
  });

  test('streams a watch until it is disconnected', async () => {
    const { tokenFor, writeKubeconfig } = cluster.controlPlane;
    await cluster.kubectl('create', 'serviceaccount', 'watcher');
    await cluster.kubectl(
      'create',
      'clusterrolebinding',
      'watcher',
      '--clusterrole=cluster-admin',
      '--serviceaccount=default:watcher',
    );
    const user = { token: await tokenFor({ name: 'watcher', namespace: 'default' }) };
    const watcher = connect({ kubeconfig: writeKubeconfig({ user, server: proxy.url }) });
    await eventually(() => request(watcher, 'GET', NOTES));
    const watch = await watcher.stream({ method: 'GET', path: `${NOTES}?watch=1&fieldSelector=metadata.name=watched` });
    let received = '';
    watch.on('data', (chunk) => (received += chunk)).on('error', () => {});
    await cluster.apply(note('watched'));
    await eventually(() => expect(received).toContain('"ADDED"'));
    proxy.disconnect();
    await eventually(() => watch.destroyed);
    watcher.close();
  });
});

test('the API server comes back on its port with its data and tokens', async () => {
  const [object] = await cluster.apply(note('survivor'));
  const fn = await cluster.run(stamp);
  await cluster.restartApiServer(async () => expect((await fn.reconcile(object.metadata)).status).toBe(503));
  await eventually(async () => expect((await fn.reconcile(object.metadata)).body.outcome).toBe('done'));
});
