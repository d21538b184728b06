import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { installRbac } from '../../cli/cluster/index.ts';
import { grant, impersonationRbacOf, objectsRbacOf, otherClusterRbacOf } from '../../cli/manifests/rbac.ts';
import { eventually, startCluster } from '../../cli/testing/index.ts';
import { Spoke } from '../../functions/work/settings.ts';
import { ConfigMap, conditionOf, handlesFor, map, pass } from './fixtures.ts';
import { keyOf, work as source } from './real-fixtures.ts';

const clusters = {};
const { put, work, remove, ledger, live, edit, messages } = handlesFor(clusters);
const ACCOUNT = { name: 'work', namespace: 'zeroloop' };
let hub;
let spoke;
let toHub;
let toSpoke;
let slow;
let fast;
let later;

/** Each cluster grants only its own part of the rights. */
async function start({ isProxied = false, env = {}, ...options } = {}) {
  const credentials = (cluster, proxy) =>
    cluster.controlPlane.kubeconfigFor(ACCOUNT, { server: isProxied ? proxy.url : undefined });
  const [hubConfig, spokeConfig] = [await credentials(hub, toHub), await credentials(spoke, toSpoke)];
  const settings = { ZEROLOOP_OBJECTS_KUBECONFIG: hubConfig, ZEROLOOP_SPOKE_KUBECONFIG: spokeConfig };
  return hub.run(source, { ...options, env: { ...settings, ZEROLOOP_WATCH_NAMESPACES: 'default', ...env } });
}

beforeAll(async () => {
  [hub, spoke] = await Promise.all([
    startCluster({ functions: [source] }),
    startCluster({ functions: [source], controllers: ['garbagecollector'] }),
  ]);
  Object.assign(clusters, { hub, spoke });
  await Promise.all(
    [hub, spoke].map((each) =>
      each.kubectl('delete', 'clusterrolebinding', 'zeroloop:work', 'zeroloop:work:workloads'),
    ),
  );
  await installRbac(hub.controlPlane, objectsRbacOf(source.definition, { within: 'default' }));
  await installRbac(spoke.controlPlane, otherClusterRbacOf(source.definition, Spoke));
  [toHub, toSpoke] = await Promise.all([hub.proxy(), spoke.proxy()]);
  [slow, fast, later] = await Promise.all([start({ isProxied: true }), start(), start({ clockOffsetMs: 120_000 })]);
});
beforeEach(() => [toHub, toSpoke].forEach((proxy) => void proxy.reset()));
afterAll(() => Promise.all([hub?.stop(), spoke?.stop()]));

const READ = (name) => ({ method: 'GET', path: `configmaps/${name}` });
const APPLY = (name) => ({ method: 'PATCH', path: `configmaps/${name}` });
const statusesOf = ({ method, path }, proxy = toSpoke) =>
  proxy.calls.filter((call) => call.method === method && call.path.includes(path)).map(({ status }) => status);
const recorded = async (name) => (await ledger(name)).status.appliedResources.map((entry) => entry.name);

async function deliver(name, manifests) {
  await put(name, manifests);
  return pass(fast, name);
}

/** Stops the slow process at one call, lets `meanwhile` happen, and lets it finish. */
async function interrupt(name, held, meanwhile) {
  const answer = pass(slow, name);
  await held.reached;
  await meanwhile();
  held.release();
  return answer;
}

describe('hub and spoke', () => {
  test('objects and ledger go to the spoke, and status to the hub', async () => {
    await deliver('apart', [map('apart')]);
    const { metadata } = await live('apart');
    expect((await ledger('apart')).status.appliedResources).toEqual([
      { ordinal: 0, version: 'v1', kind: 'ConfigMap', resource: 'configmaps', ...keyOf('apart'), uid: metadata.uid },
    ]);
    expect(conditionOf((await work('apart')).status).status).toBe('True');
    expect(await hub.api.get(ConfigMap, keyOf('apart'))).toBeUndefined();
  });

  test.each([
    ['ZEROLOOP_WATCH_NAMESPACES', undefined],
    ['ZEROLOOP_WATCH_NAMESPACES', 'a,b'],
    ['ZEROLOOP_WORK_DELETION_POLICY', 'Keep'],
    ['ZEROLOOP_WORK_SERVICE_ACCOUNT', 'deployer'],
  ])('%s=%s stops the start', async (variable, value) => {
    await expect(start({ env: { [variable]: value } })).rejects.toThrow(`${variable}: `);
  });

  test('an unreachable spoke shows in the status, and holds the finalizer', async () => {
    await deliver('cut-off', [map('cut-off')]);
    toSpoke.cut({}, { times: Infinity });
    expect((await pass(slow, 'cut-off')).outcome).toBe('waiting');
    expect(await messages('cut-off')).toEqual([expect.stringContaining('cannot reach the API server')]);
    expect(conditionOf((await work('cut-off')).status, 'Available').status).toBe('Unknown');
    await remove('cut-off');
    expect((await pass(slow, 'cut-off')).outcome).toBe('waiting');
    expect(await work('cut-off')).toBeDefined();
    expect((await pass(fast, 'cut-off')).outcome).toBe('gone');
    expect(await live('cut-off')).toBeUndefined();
  });

  test('nothing reaches the spoke before the finalizer is stored', async () => {
    await put('unheld', [map('unheld')]);
    toHub.fail({ method: 'PATCH' }, 403);
    expect((await slow.reconcile(keyOf('unheld'))).status).toBe(503);
    expect(toSpoke.calls).toEqual([]);
  });

  test('manifests are written as the chosen account, and the ledger as the function', async () => {
    const target = { name: 'deployer', namespace: 'default' };
    const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'create', 'patch', 'delete'] }];
    await installRbac(spoke.controlPlane, [
      ...impersonationRbacOf(source.definition, Spoke, target).filter(({ kind }) => !kind.startsWith('Cluster')),
      ...grant({ scope: 'Role', name: 'deployer', rules, account: 'deployer', namespace: 'default' }),
    ]);
    const fn = await start({ env: { ZEROLOOP_WORK_SERVICE_ACCOUNT: 'default/deployer' } });
    await put('acting', [{ ...map('acting'), kind: 'Secret', data: {} }, map('acting')]);
    await pass(fn, 'acting');
    expect(await messages('acting')).toEqual([
      expect.stringContaining('User "system:serviceaccount:default:deployer" cannot get resource "secrets"'),
      'Apply manifest complete',
    ]);
    await remove('acting');
    expect((await pass(fn, 'acting')).outcome).toBe('gone');
    expect([await live('acting'), await ledger('acting')]).toEqual([undefined, undefined]);
  });
});

describe('duplicate, concurrent and lost events', () => {
  test('a storm over two processes creates each object once, and the next pass writes nothing', async () => {
    await put('storm', [map('storm-a'), map('storm-b')]);
    const answers = await Promise.all(Array.from({ length: 20 }, (_, i) => pass(i % 2 ? slow : fast, 'storm')));
    expect(answers.map(({ outcome }) => outcome)).toContain('done');
    expect(await pass(fast, 'storm')).toMatchObject({ outcome: 'done', writes: [] });
    for (const name of ['storm-a', 'storm-b'])
      expect((await live(name)).metadata.annotations['zeroloop.dev/preexisting']).toBeUndefined();
    expect(await recorded('storm')).toEqual(['storm-a', 'storm-b']);
  });

  test('generation N is fenced off when N+1 came before the fence', async () => {
    await deliver('fenced', [map('fenced', { v: 'old' })]);
    await interrupt('fenced', toSpoke.hold(READ('fenced')), () => deliver('fenced', [map('fenced', { v: 'new' })]));
    expect(toSpoke.calls.filter(({ body }) => body?.data).map(({ body }) => body.data.v)).toEqual(['new']);
  });

  test.each(['created', 'changed'])('generation N fails its precondition when N+1 has %s the object', async (name) => {
    if (name === 'changed') await deliver(name, [map(name, { v: 'first' })]);
    await put(name, [map(name, { v: 'old' })]);
    await interrupt(name, toSpoke.hold(APPLY(name)), () => deliver(name, [map(name, { v: 'new' })]));
    expect(statusesOf(APPLY(name))).toEqual([409, 200]);
    expect((await live(name)).data).toEqual({ v: 'new' });
  });

  test('generation N that lands because N+1 had nothing to write is undone in the same run', async () => {
    await deliver('brief', [map('brief', { v: 'kept' })]);
    await put('brief', [map('brief', { v: 'stale' })]);
    await interrupt('brief', toSpoke.hold(APPLY('brief')), () => deliver('brief', [map('brief', { v: 'kept' })]));
    expect(statusesOf(APPLY('brief'))).toEqual([200, 200]);
    expect((await live('brief')).data).toEqual({ v: 'kept' });
  });

  test('the last fence catches that even when the slow run has no status to write', async () => {
    await deliver('quiet', [map('quiet', { v: 'stale' })]);
    await edit('quiet', { data: { v: 'kept' } });
    await interrupt('quiet', toSpoke.hold(APPLY('quiet')), () => put('quiet', [map('quiet', { v: 'kept' })]));
    expect((await live('quiet')).data).toEqual({ v: 'kept' });
  });

  test('an object that a dying run creates after N+1 dropped it is pruned later', async () => {
    const dying = await start({ isProxied: true });
    await put('dropped', [map('dropped')]);
    const held = toSpoke.hold(APPLY('dropped'));
    const answer = dying.reconcile(keyOf('dropped')).catch(() => {});
    await held.reached;
    await dying.kill();
    await answer;
    expect((await deliver('dropped', [])).outcome).toBe('waiting');
    expect(await recorded('dropped')).toEqual(['dropped']);
    held.release();
    await eventually(async () => (await live('dropped')) !== undefined);
    expect((await pass(later, 'dropped')).outcome).toBe('done');
    expect([await live('dropped'), await recorded('dropped')]).toEqual([undefined, []]);
  });

  test('an object created after teardown is collected as garbage', async () => {
    await put('late', [map('late')]);
    await interrupt('late', toSpoke.hold(APPLY('late')), async () => {
      await remove('late');
      expect((await pass(fast, 'late')).outcome).toBe('gone');
    });
    expect(statusesOf(APPLY('late'))).toEqual([201]);
    await eventually(async () => (await live('late')) === undefined);
    expect(await ledger('late')).toBeUndefined();
  });

  test("teardown waits for a run that is adopting someone's object, which so survives", async () => {
    const [{ metadata }] = await spoke.apply(map('theirs'));
    await put('theirs', [map('theirs')]);
    await interrupt('theirs', toSpoke.hold(APPLY('theirs')), async () => {
      await remove('theirs');
      expect((await pass(fast, 'theirs')).outcome).toBe('waiting');
    });
    // The adoption, and then the release.
    expect(statusesOf(APPLY('theirs'))).toEqual([200, 200]);
    expect((await pass(later, 'theirs')).outcome).toBe('gone');
    const survivor = await live('theirs');
    expect([survivor.metadata.uid, survivor.metadata.ownerReferences]).toEqual([metadata.uid, undefined]);
  });

  test('a ledger created after teardown is removed again', async () => {
    await put('ghost', [map('ghost')]);
    await interrupt('ghost', toSpoke.hold({ method: 'POST', path: 'appliedworks' }), async () => {
      await remove('ghost');
      await pass(fast, 'ghost');
    });
    expect([await ledger('ghost'), await live('ghost')]).toEqual([undefined, undefined]);
  });

  test('a crash between applying and recording loses no object', async () => {
    const dying = await start({ isProxied: true });
    await put('crash', [map('crash')]);
    const held = toSpoke.hold(APPLY('crash'), { after: true });
    const answer = dying.reconcile(keyOf('crash')).catch(() => {});
    await held.reached;
    await dying.kill();
    await answer;
    expect((await ledger('crash')).status.appliedResources.map(({ uid }) => uid)).toEqual([undefined]);
    await remove('crash');
    const { writes } = await pass(fast, 'crash');
    expect(writes).toContainEqual(expect.objectContaining({ verb: 'delete', kind: 'ConfigMap', name: 'crash' }));
  });

  test.each(['status', 'ledger'])("a slow run's %s write is refused", async (name) => {
    const proxy = name === 'status' ? toHub : toSpoke;
    const write = { method: 'PATCH', path: '/status' };
    await put(name, [map(`${name}-old`)]);
    await interrupt(name, proxy.hold(write), () => deliver(name, [map(`${name}-new`)]));
    expect(statusesOf(write, proxy)).toEqual([409]);
    expect((await work(name)).status.manifestConditions[0].identifier.name).toBe(`${name}-new`);
    expect(await recorded(name)).toContain(`${name}-new`);
    expect(await live(`${name}-old`)).toBeUndefined();
  });

  test('a Work too large for one run asks for an immediate follow-up, which starts with what is missing', async () => {
    const fn = await start({ isProxied: true, env: { ZEROLOOP_DEADLINE: '15s' } });
    await put('big', [map('big-a'), map('big-b'), map('big-c')]);
    const held = toSpoke.hold(APPLY('big-a'), { after: true });
    const answer = pass(fn, 'big');
    // Each write tells the server how much of the run is left.
    const deadline = Number.parseInt((await held.reached).query.timeout, 10) + Date.now();
    await eventually(() => deadline - Date.now() < 5900);
    held.release();
    await answer.then(({ outcome, wakeAt }) =>
      expect([outcome, Date.parse(wakeAt) < deadline]).toEqual(['waiting', true]),
    );
    expect(conditionOf((await work('big')).status).status).toBe('Unknown');

    toSpoke.reset();
    expect((await pass(slow, 'big')).outcome).toBe('done');
    const applied = toSpoke.calls.filter(({ body }) => body?.data).map(({ body }) => body.metadata.name);
    expect(applied).toEqual(['big-b', 'big-c', 'big-a']);
  });

  test('a sweep makes up for lost events, and repairs drift', async () => {
    await deliver('drifted', [map('drifted')]);
    await edit('drifted', { data: { v: 'wrong' } });
    await put('unheard', [map('unheard')]);
    expect((await fast.sweep()).status).toBe(200);
    expect([(await live('drifted')).data, (await live('unheard')).data]).toEqual([{ v: '1' }, { v: '1' }]);
  });
});
