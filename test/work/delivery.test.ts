import { expect, test } from 'vitest';
import { eventually } from '../../cli/testing/index.ts';
import { Work } from '../../functions/work/kinds.ts';
import { conditionOf, job, map, useOneCluster } from './fixtures.ts';
import { exportOf, keyOf, namespaceOf, work as source } from './real-fixtures.ts';

const { kit, put, work, live, edit, messages, run, deliver } = useOneCluster();
const OK = 'Apply manifest complete';
const has = (text) => expect.stringContaining(text);
const secret = (name, fields) => ({ apiVersion: 'v1', kind: 'Secret', metadata: keyOf(name), ...fields });

test('conditions use the words of the Work API, and keep those of others', async () => {
  await deliver('words', [job('words')]);
  const read = await work('words');
  const lastTransitionTime = expect.stringMatching(/:\d\dZ$/);
  const fact = (type, reason, message) => ({
    type,
    status: 'True',
    reason,
    message,
    observedGeneration: 1,
    lastTransitionTime,
  });
  expect(read.metadata.finalizers).toEqual(['multicluster.x-k8s.io/work-cleanup']);
  expect(read.status).toEqual({
    conditions: [
      fact('Applied', 'AppliedWorkComplete', 'Apply work complete'),
      fact('Available', 'ResourcesAvailable', expect.any(String)),
    ],
    manifestConditions: [
      {
        identifier: { ordinal: 0, group: 'batch', version: 'v1', kind: 'Job', resource: 'jobs', ...keyOf('words') },
        conditions: [
          fact('Applied', 'AppliedManifestComplete', OK),
          fact('Available', 'ResourceAvailable', expect.any(String)),
        ],
      },
    ],
  });

  const [entry] = read.status.manifestConditions;
  const theirs = { ...entry.conditions[0], type: 'Degraded' };
  await kit.cluster.api.patchStatus(Work, read, {
    manifestConditions: [{ ...entry, conditions: [...entry.conditions, theirs] }],
  });
  await deliver('words', [map('words'), job('words')]);
  expect((await work('words')).status.manifestConditions[1].conditions).toEqual([...entry.conditions, theirs]);
});

test('a Work without a spec is applied', async () => {
  await kit.cluster.apply({ apiVersion: Work.apiVersion, kind: 'Work', metadata: keyOf('empty') });
  await run('empty');
  expect(conditionOf((await work('empty')).status).status).toBe('True');
  expect((await run('empty')).writes).toEqual([]);
});

test("drift is repaired and dropped fields go, while others' fields stay", async () => {
  await deliver('drift', [map('drift', { v: '1', dropped: 'x' })]);
  const metadata = { labels: { theirs: 'x' }, annotations: { theirs: 'x' }, finalizers: ['example.com/theirs'] };
  await edit('drift', { metadata, data: { v: 'wrong', theirs: 'x' } });
  await run('drift');
  expect((await live('drift')).data.v).toBe('1');
  await deliver('drift', [map('drift', { v: '1' }, { labels: { ours: 'x' } })]);
  expect(await live('drift')).toMatchObject({ metadata: { ...metadata, labels: { theirs: 'x', ours: 'x' } } });
  expect((await live('drift')).data).toEqual({ v: '1', theirs: 'x' });
});

test('a converged Work is read once more before its applies, and again at the end only after a repair', async () => {
  await deliver('settled', [job('settled'), map('settled')]);
  await run('settled');
  const calls = async () => {
    kit.proxy.reset();
    await run('settled');
    const named = kit.proxy.calls.filter(({ path }) => /\/(works|configmaps|jobs)\/settled$/.test(path));
    return named.map(({ method, path }) => (path.includes('/works/') ? 'work' : method));
  };
  expect(await calls()).toEqual(['work', 'GET', 'GET', 'work', 'PATCH', 'PATCH']);
  await edit('settled', { data: { v: 'wrong' } });
  expect(await calls()).toEqual(['work', 'GET', 'GET', 'work', 'PATCH', 'PATCH', 'work']);
});

test('waves go first, and the order of the Work within each', async () => {
  const inside = { namespace: 'waves' };
  const manifests = [
    { ...job('last'), metadata: { name: 'last', ...inside } },
    map('z', {}, inside),
    map('a', {}, inside),
    namespaceOf('waves'),
  ];
  const { outcome, writes } = await deliver('waves', manifests);
  expect([outcome, writes.filter(({ verb }) => verb === 'apply').map(({ name }) => name)]).toEqual([
    'done',
    ['waves', 'z', 'a', 'last'],
  ]);
});

test("an old resourceVersion, and a cluster-scoped kind's namespace, are ignored", async () => {
  const scoped = { ...namespaceOf('scoped'), metadata: keyOf('scoped') };
  await deliver('exported', [map('exported', {}, { resourceVersion: '7', uid: 'elsewhere' }), scoped]);
  expect(await messages('exported')).toEqual([OK, OK]);
  expect((await work('exported')).status.manifestConditions[1].identifier.namespace).toBeUndefined();
});

test('a 64-bit integer keeps every digit', async () => {
  await deliver('long', [job('long', { activeDeadlineSeconds: 9007199254740993n })]);
  expect((await exportOf(kit.cluster, 'job', 'long')).spec.activeDeadlineSeconds).toBe(9007199254740993n);
  expect((await run('long')).writes).toEqual([]);
});

test('each bad manifest is reported by its field, stops no other, and is retried ever more slowly', async () => {
  const { wakeAt } = await deliver('bad', [
    { ...map('x'), metadata: { generateName: 'x-', namespace: 'default' } },
    { ...map('x'), metadata: { name: 'nowhere' } },
    { apiVersion: 'x.io/v1', kind: 'Nope', metadata: keyOf('x') },
    map('good'),
    map('good', { v: 'again' }),
    map('good?x#y'),
    job('typed', { parallelism: 'many' }),
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'more' } },
    { apiVersion: Work.apiVersion, kind: 'AppliedWork', metadata: { name: 'default.words' } },
  ]);
  expect(await messages('bad')).toEqual([
    has('Failed to apply manifest: failed to decode object: metadata.name'),
    has('metadata.namespace'),
    'Failed to apply manifest: failed to find gvr from restmapping: no matches for kind "Nope" in version "x.io/v1"',
    OK,
    has('metadata.name: the manifest with ordinal 3'),
    has('metadata.name: Invalid value: "good?x#y"'),
    has('spec.parallelism'),
    has('is forbidden'),
    has('kind: an AppliedWork'),
  ]);
  const { status } = await work('bad');
  expect(status.manifestConditions[2].identifier).toEqual({ ordinal: 2 });
  expect(conditionOf(status)).toMatchObject({ status: 'False', reason: 'AppliedWorkFailed' });
  expect((await live('good')).data).toEqual({ v: '1' });
  const failedAt = Date.parse(conditionOf(status).lastTransitionTime);
  expect(Date.parse(wakeAt) - failedAt).toBeGreaterThanOrEqual(5000);

  const later = await kit.cluster.run(source, { clockOffsetMs: 600_000 });
  const { body } = await later.reconcile(keyOf('bad'));
  expect(body.writes).toEqual([]);
  expect(Date.parse(body.wakeAt) - failedAt).toBeGreaterThanOrEqual(1_200_000);
});

test('a change to an immutable field fails, and the object is not made again', async () => {
  await deliver('fixed', [job('fixed')]);
  const before = await exportOf(kit.cluster, 'job', 'fixed');
  await deliver('fixed', [job('fixed', {}, { image: 'app:2' })]);
  expect(await messages('fixed')).toEqual([has('field is immutable')]);
  expect((await run('fixed')).writes).toEqual([]);
  expect(await exportOf(kit.cluster, 'job', 'fixed')).toEqual(before);
});

test("a Secret's data reaches no condition, log or answer", async () => {
  await deliver('hush', [secret('hush-typed', { stringData: { a: 'sesame' } })]);
  const answer = await deliver('hush', [
    secret('hush-typed', { stringData: { a: 'sesame' }, immutable: 'sesame' }),
    secret('hush-coded', { data: { a: 'sesame!' } }),
    secret('hush-number', { stringData: { a: 73737373737 } }),
    secret('hush-docker', { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': 'sesame' } }),
  ]);
  const { status } = await work('hush');
  expect(await messages('hush')).toEqual(Array(4).fill(has('Failed to apply manifest')));
  expect(JSON.stringify([status, answer, kit.fn.logs])).not.toMatch(/sesame|c2VzYW1l|73737373737/);
});

test("nor does a policy's refusal that quotes the Secret", async () => {
  await kit.cluster.apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: quoting }
spec:
  matchConstraints:
    resourceRules: [{ apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [secrets], resourceNames: [quoted] }]
  validations: [{ expression: "false", reason: Forbidden, messageExpression: "'weak: ' + string(object.data.a)" }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: quoting }
spec: { policyName: quoting, validationActions: [Deny] }
`);
  const quoted = secret('quoted', { data: { a: 'c2VzYW1l' } });
  await eventually(() => expect(kit.cluster.apply(quoted, { dryRun: true })).rejects.toThrow(/sesame|c2VzYW1l/));
  await deliver('quoted', [quoted]);
  const [message] = await messages('quoted');
  expect(message).toContain('is forbidden');
  expect(message).not.toMatch(/sesame|c2VzYW1l/);
});

test('what server-side apply refuses is written plainly, stays quiet, and goes back to apply', async () => {
  const odd = (data) => ({ ...map('odd', data), unknown: true });
  const twice = job(
    'twice',
    {},
    {
      env: [
        { name: 'A', value: '1' },
        { name: 'A', value: '2' },
      ],
    },
  );
  await deliver('odd', [odd({ v: '1', dropped: 'x' }), twice]);
  expect(await messages('odd')).toEqual([OK, OK]);
  expect((await run('odd')).writes).toEqual([]);
  await edit('odd', { data: { v: 'wrong' } });
  await run('odd');
  expect((await live('odd')).data.v).toBe('1');
  await deliver('odd', [map('odd', { v: '2' }), twice]);
  expect((await live('odd')).data).toEqual({ v: '2' });
});

test('a Job that deleted itself is not run again, and another is', async () => {
  await deliver('ttl', [job('ttl', { ttlSecondsAfterFinished: 0 }), job('plain')]);
  await kit.cluster.kubectl('delete', 'job', 'ttl', 'plain');
  const { writes } = await run('ttl');
  expect(writes.filter(({ kind }) => kind === 'Job').map(({ name }) => name)).toEqual(['plain']);
  const [entry] = (await work('ttl')).status.manifestConditions;
  expect(entry.conditions.map(({ status }) => status)).toEqual(['True', 'False']);
  expect((await run('ttl')).writes).toEqual([]);
});

test('a Job without labels goes quiet once the server has stored its default ones', async () => {
  const bare = job('bare');
  delete bare.spec.template.metadata;
  await deliver('bare', [bare]);
  const created = await exportOf(kit.cluster, 'job', 'bare');
  await run('bare');
  const { spec, metadata } = await exportOf(kit.cluster, 'job', 'bare');
  expect([spec, metadata.uid, metadata.generation]).toEqual([created.spec, created.metadata.uid, 1]);
  expect((await run('bare')).writes).toEqual([]);
});

test('a Job that the Go controller ran, and that has deleted itself, is not run again', async () => {
  const [created] = await put('ran', [job('ran', { ttlSecondsAfterFinished: 0 })]);
  const conditions = [
    { type: 'Applied', status: 'True', reason: 'Done', message: '', lastTransitionTime: '2020-01-01T00:00:00Z' },
  ];
  const identifier = { ordinal: 0, group: 'batch', version: 'v1', kind: 'Job', resource: 'jobs', ...keyOf('ran') };
  await kit.cluster.api.patchStatus(Work, created, { conditions, manifestConditions: [{ identifier, conditions }] });
  const writes = [];
  for (const failing of ['appliedworks', undefined, 'jobs/ran', undefined]) {
    if (failing) kit.proxy.fail({ method: 'GET', path: failing }, 500);
    writes.push(...(await run('ran')).writes);
  }
  expect(writes.map(({ kind }) => kind)).not.toContain('Job');
  expect(await messages('ran')).toEqual([OK]);
});

test('a repair that is undone at once does not wake the function again', async () => {
  await deliver('fought', [job('fought', { suspend: true })]);
  const delivered = Date.now();
  const undoAndRepair = async () => {
    await kit.cluster.kubectl('patch', 'job', 'fought', '--type=merge', '-p={"spec":{"suspend":false}}');
    return (await run('fought')).writes.map(({ kind }) => kind);
  };
  await expect.poll(() => Date.now()).toBeGreaterThan(delivered + 4000);
  expect(await undoAndRepair()).toEqual(['Job', 'Work']);
  expect(await undoAndRepair()).toEqual(['Job']);
});

test('an object that changes between read and write is read again', async () => {
  await deliver('busy', [map('busy')]);
  await put('busy', [map('busy', { v: '2' })]);
  const held = kit.proxy.hold({ method: 'PATCH', path: 'configmaps/busy' });
  const answer = run('busy');
  await held.reached;
  await edit('busy', { data: { theirs: 'x' } });
  held.release();
  expect((await answer).outcome).toBe('done');
  expect((await live('busy')).data).toEqual({ v: '2', theirs: 'x' });
});

test('of two Works that share an object, the older decides and the younger reports a conflict', async () => {
  await deliver('share-a', [map('shared')]);
  await deliver('share-b', [map('shared')]);
  expect(await messages('share-b')).toEqual([OK]);
  expect((await live('shared')).metadata.ownerReferences).toHaveLength(2);
  await deliver('share-a', [map('shared', { v: '2' })]);
  kit.proxy.reset();
  expect((await run('share-b')).outcome).toBe('waiting');
  expect(kit.proxy.calls.filter(({ status }) => status === 409)).toHaveLength(1);
  expect(await messages('share-b')).toEqual([has('conflict')]);
  expect([(await run('share-a')).writes, (await run('share-b')).writes]).toEqual([[], []]);
  expect((await live('shared')).data).toEqual({ v: '2' });
});

test('woken by watches, its own writes die out', async () => {
  await kit.cluster.apply(namespaceOf('echo'));
  const { runs } = await kit.cluster.dispatch([source], { sweeps: false, env: { ZEROLOOP_WATCH_NAMESPACES: 'echo' } });
  const metadata = { name: 'echo', namespace: 'echo' };
  await kit.cluster.apply({
    apiVersion: Work.apiVersion,
    kind: 'Work',
    metadata,
    spec: { workload: { manifests: [map('echo')] } },
  });
  const ours = () => runs.filter(({ object }) => object?.name === 'echo');
  await eventually(() => ours().some(({ outcome, writes }) => outcome === 'done' && !writes?.length));
  expect(ours().filter(({ writes }) => writes?.length)).toHaveLength(1);
  expect(await live('echo')).toBeDefined();
});
