import { expect, test } from 'vitest';
import { AppliedWork, Work } from '../../functions/work/kinds.ts';
import { ConfigMap, job, map, ORPHAN, pass, useOneCluster } from './fixtures.ts';
import {
  allow,
  converge,
  exportOf,
  keyOf,
  namespaceOf,
  work as source,
  WIDGET_CRD,
  widgetOf,
} from './real-fixtures.ts';

// No garbage collector runs here, so whatever goes was deleted by the function.
const { kit, put, work, remove, ledger, live, edit, messages, run, deliver, tearDown } = useOneCluster();
const deleted = ({ writes }) =>
  writes.filter(({ verb }) => verb === 'delete').map(({ kind, name }) => `${kind}/${name}`);

async function expectReleased(name) {
  const { metadata } = await live(name);
  expect(metadata.ownerReferences).toBeUndefined();
  expect(JSON.stringify(metadata.managedFields ?? [])).not.toContain('zeroloop-work');
}

test("teardown deletes in reverse wave order, then the ledger, and leaves others' finalizers", async () => {
  await deliver('down', [map('down'), job('down')]);
  const read = await work('down');
  await kit.cluster.api.patch(Work, read, { metadata: { finalizers: [...read.metadata.finalizers, 'example.com/x'] } });
  expect(deleted(await tearDown('down'))).toEqual(['Job/down', 'ConfigMap/down', 'AppliedWork/default.down']);
  expect((await work('down')).metadata.finalizers).toEqual(['example.com/x']);
});

test('a terminating Work applies nothing, and waits for its objects', async () => {
  await deliver('slow', [map('slow-held'), map('slow')]);
  await edit('slow-held', { metadata: { finalizers: ['example.com/x'] } });
  expect(await tearDown('slow')).toMatchObject({ outcome: 'waiting', reason: expect.stringContaining('slow-held') });
  expect([(await run('slow')).writes, await live('slow')]).toEqual([[], undefined]);
  await edit('slow-held', { metadata: { finalizers: null } });
  expect((await run('slow')).outcome).toBe('gone');
});

test('a dropped manifest is pruned, but not one that moved or fails', async () => {
  await deliver('prune', [map('dropped'), map('moved'), map('unmapped'), map('unplaced')]);
  const answer = await deliver('prune', [
    map('moved'),
    { ...map('unmapped'), apiVersion: 'v9' },
    { ...map('unplaced'), metadata: { name: 'unplaced' } },
  ]);
  expect(deleted(answer)).toEqual(['ConfigMap/dropped']);
  expect((await run('prune')).writes).toEqual([]);
});

test.each([
  ['on-work', {}, ORPHAN],
  ['on-manifest', { annotations: ORPHAN }, undefined],
  ['misspelt', {}, { 'zeroloop.dev/deletion-policy': 'orphaned' }],
])('Orphan %s keeps an object through pruning and teardown', async (name, metadata, annotations) => {
  await deliver(name, [map(name, {}, metadata), map(`${name}-2`, {}, metadata)], annotations);
  await deliver(name, [map(name, {}, metadata)], annotations);
  await expectReleased(`${name}-2`);
  await pass(await kit.cluster.run(source, { clockOffsetMs: 120_000 }), name);
  expect((await tearDown(name)).outcome).toBe('gone');
  await expectReleased(name);
});

test('Orphan on a manifest holds though the Work was deleted before it was applied', async () => {
  await deliver('hasty', [map('hasty')]);
  await put('hasty', [map('hasty', {}, { annotations: ORPHAN })]);
  await tearDown('hasty');
  await expectReleased('hasty');
});

test('Orphan can be the default, which a Work may overrule', async () => {
  const fn = await kit.cluster.run(source, { env: { ZEROLOOP_WORK_DELETION_POLICY: 'Orphan' } });
  await deliver('by-default', [map('by-default')]);
  await deliver('overruled', [map('overruled')], { 'zeroloop.dev/deletion-policy': 'Delete' });
  for (const name of ['by-default', 'overruled']) {
    await remove(name);
    await pass(fn, name);
  }
  await expectReleased('by-default');
  expect(await live('overruled')).toBeUndefined();
});

test.each([
  ['work', { method: 'GET', path: 'configmaps/' }, (name) => put(name, [], ORPHAN)],
  ['object', { method: 'DELETE' }, (name) => edit(name, { metadata: { annotations: ORPHAN } })],
])('Orphan set on the %s at the last moment is heeded', async (where, call, protect) => {
  const name = `last-${where}`;
  await deliver(name, [map(name)]);
  const held = kit.proxy.hold(call);
  const answer = deliver(name, []);
  await held.reached;
  await protect(name);
  held.release();
  await answer;
  await expectReleased(name);
});

test('an object that existed before is managed, but never deleted', async () => {
  await kit.cluster.apply(map('before', { v: '0' }));
  await deliver('before', [map('before')]);
  await deliver('before', [map('before', { v: '2' })]);
  expect(await live('before')).toMatchObject({
    data: { v: '2' },
    metadata: { annotations: { 'zeroloop.dev/preexisting': 'true' } },
  });
  expect((await tearDown('before')).outcome).toBe('gone');
  await expectReleased('before');
});

test('a successor of the same name is left alone', async () => {
  await deliver('heir', [map('heir')]);
  await kit.cluster.api.delete(ConfigMap, await live('heir'));
  const [successor] = await kit.cluster.apply(map('heir'));
  await deliver('heir', []);
  await tearDown('heir');
  expect(await live('heir')).toEqual(successor);
});

test('a shared object goes with its last Work', async () => {
  for (const name of ['first', 'second']) await deliver(name, [map('both')]);
  await tearDown('first');
  expect((await live('both')).metadata.ownerReferences.map(({ name }) => name)).toEqual(['default.second']);
  expect(deleted(await tearDown('second'))).toContain('ConfigMap/both');
});

test.each([
  ['kept', { annotations: ORPHAN }, false],
  ['lost', {}, true],
])('a Namespace shares the fate of an object in it that is %s', async (name, metadata, isDeleted) => {
  await deliver(name, [namespaceOf(name), map(name, {}, { namespace: name, ...metadata })]);
  await tearDown(name);
  expect('deletionTimestamp' in (await exportOf(kit.cluster, 'namespace', name)).metadata).toBe(isDeleted);
});

test("a Namespace that holds another Work's object is released, not deleted", async () => {
  await deliver('landlord', [namespaceOf('let')]);
  await deliver('tenant', [map('tenant', {}, { namespace: 'let' })]);
  expect((await tearDown('landlord')).outcome).toBe('gone');
  expect((await exportOf(kit.cluster, 'namespace', 'let')).metadata).not.toHaveProperty('deletionTimestamp');
});

test.each([403, 404, 500])('a %i that does not name the object never means that it is absent', async (code) => {
  const name = `unread-${code}`;
  await deliver(name, [map(name)]);
  kit.proxy.fail({ path: `configmaps/${name}` }, code);
  expect(await tearDown(name)).toMatchObject({ outcome: 'waiting', reason: expect.stringContaining('cannot remove') });
  expect(deleted(await run(name))).toContain(`ConfigMap/${name}`);
});

test('an object is still deleted when the version on record is no longer served', async () => {
  await allow(kit.cluster, { 'example.com': ['widgets'] });
  const [v1] = WIDGET_CRD.spec.versions;
  const serve = (versions) =>
    kit.cluster.apply({ ...WIDGET_CRD, status: undefined, spec: { ...WIDGET_CRD.spec, versions } });
  await serve([v1]);
  await put('aged', [widgetOf('default', {})]);
  await converge(kit.cluster, kit.fn, 'aged');
  await serve([
    { ...v1, served: false },
    { ...v1, name: 'v2', storage: false },
  ]);
  await expect.poll(() => kit.cluster.api.discover({ apiVersion: 'example.com/v2', kind: 'Widget' })).toBeDefined();
  await remove('aged');
  const deletions = [];
  await expect
    .poll(async () => {
      const answer = await run('aged');
      deletions.push(...deleted(answer));
      return answer.outcome;
    })
    .toBe('gone');
  expect(deletions).toContain('Widget/first');
});

test('a manifest that was always forbidden does not block deletion', async () => {
  await deliver('denied', [{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: keyOf('denied') }]);
  expect((await tearDown('denied')).outcome).toBe('gone');
});

test("another Work's AppliedWork is not touched", async () => {
  const spec = { workName: 'other', workNamespace: 'other' };
  const foreign = await kit.cluster.api.create(AppliedWork, { metadata: { name: 'default.taken' }, spec });
  await deliver('taken', [map('taken')]);
  expect(await messages('taken')).toEqual([expect.stringContaining('belongs to another Work')]);
  expect((await tearDown('taken')).outcome).toBe('gone');
  expect([await ledger('taken'), await live('taken')]).toEqual([foreign, undefined]);
});

test('a sweep removes an abandoned AppliedWork only if it is empty', async () => {
  await deliver('forced', [map('forced')]);
  await deliver('bare', []);
  for (const name of ['forced', 'bare']) {
    await kit.cluster.api.patch(Work, await work(name), { metadata: { finalizers: null } });
    await remove(name);
  }
  await kit.fn.sweep();
  expect(await ledger('bare')).toBeUndefined();
  expect((await live('forced')).metadata.ownerReferences[0].uid).toBe((await ledger('forced')).metadata.uid);
  await expect.poll(() => JSON.stringify(kit.fn.logs)).toContain('default.forced has no Work');
});
