import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { ComponentDefinition, DefinitionRevision } from '../../functions/application/definitions/kinds.ts';
import { Application, ApplicationRevision, ResourceTracker } from '../../functions/application/kinds.ts';
import { handlesFor, note } from './dispatch-fixtures.ts';
import { app, application, conditionOf, define, keyOf, namespace, readApp, settle, startWorld } from './fixtures.ts';

const PUBLISH = 'app.oam.dev/publishVersion';
const AUTO = { annotations: { 'app.oam.dev/autoUpdate': 'true' } };
const world = {};
const { map, trackers } = handlesFor(world);
let cluster;
let fn;
let slow;
let proxy;
beforeAll(async () => {
  cluster = await startWorld();
  proxy = await cluster.proxy();
  [fn, slow] = await Promise.all([cluster.run(application), cluster.run(application, { via: proxy })]);
  Object.assign(world, { cluster, fn });
});
afterEach(() => proxy.reset());
afterAll(() => cluster?.stop());

const as = (version) => ({ annotations: { [PUBLISH]: version } });
const put = (name, components, metadata, more) => cluster.apply(app(name, { components, ...more }, metadata));
async function deploy(name, ...rest) {
  await put(name, ...rest);
  await settle(fn, name);
  return (await readApp(cluster, name)).status;
}
const text = async (name) => (await map(name))?.data.text;
const names = (objects) => objects.map(({ metadata }) => metadata.name);
const writesOf = async (name) => (await fn.reconcile(keyOf(name))).body.writes;
const change = async (kind, key, changes) => cluster.api.patch(kind, await cluster.api.get(kind, key), changes);
const isDeleteOf = (name) => ({ method: 'DELETE', path: `/configmaps/${name}` });

/** Renders a ConfigMap `<component>-<suffix>` for each suffix. */
const maps = (name, said, suffixes = ['a'], spec = {}, inNamespace = undefined) =>
  define(
    'Component',
    name,
    `output: {}\n${suffixes
      .map(
        (s) =>
          `outputs: ${s}: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name + "-${s}", data: text: "${said}"}`,
      )
      .join('\n')}`,
    spec,
    inNamespace,
  );

/** Stops a pass at one call, lets `meanwhile` happen, and lets it finish. */
async function interrupt(start, match, meanwhile, options) {
  const held = proxy.hold(match, options);
  const answer = start();
  await held.reached;
  await meanwhile();
  held.release();
  return answer;
}

describe('publishVersion', () => {
  test('edits count only with a new version, which has its own revision, run and tracker', async () => {
    await cluster.apply(maps('edited', 'first'));
    const components = [note('pub-kept', '1'), note('pub-dropped'), { name: 'pub', type: 'edited' }];
    expect(await deploy('pub', components, as('alpha'))).toMatchObject({
      status: 'running',
      workflow: { appRevision: 'alpha' },
      latestRevision: { name: 'pub-v1' },
    });
    expect(await trackers('pub')).toMatchObject([{ metadata: { name: 'pub-alpha-default', ...as('alpha') } }]);

    await cluster.apply(maps('edited', 'second'));
    const edited = [note('pub-kept', '2'), { name: 'pub', type: 'edited' }];
    const refused = { workflow: { steps: [{ name: 'n', type: 'notification' }] } };
    for (const [list, more] of [[edited], [[{ name: 'x', type: 'unheard-of' }]], [[], refused]]) {
      expect(await deploy('pub', list, as('alpha'), more)).toMatchObject({
        status: 'running',
        services: { length: 3 },
      });
    }
    await change(Application.unchecked, keyOf('pub'), { spec: null });
    await cluster.kubectl('delete', 'configmap', 'pub-dropped');
    expect((await settle(fn, 'pub')).outcome).toBe('done');
    expect([await text('pub-kept'), await text('pub-dropped'), await text('pub-a')]).toEqual(['1', 'hello', 'first']);

    await change(Application.unchecked, keyOf('pub'), { metadata: as('beta') });
    expect(await settle(fn, 'pub')).toMatchObject({
      outcome: 'stalled',
      reason: expect.stringContaining('spec: expected object'),
    });
    expect((await deploy('pub', edited, as('beta'))).latestRevision.name).toBe('pub-v2');
    expect([await text('pub-kept'), await text('pub-dropped'), await text('pub-a')]).toEqual([
      '2',
      undefined,
      'second',
    ]);
    expect(names(await trackers('pub'))).toEqual(['pub-beta-default']);
  });

  test('adding, changing, repeating and removing it each start a run, and never replace an object', async () => {
    await deploy('turns', [note('turning')]);
    const { uid } = (await map('turning')).metadata;
    // The first would give its tracker the name of generation 1's.
    const versions = ['v1', 'Release 2/β', 'x'.repeat(300), 'v1', undefined];
    for (const [at, version] of versions.entries()) {
      const status = await deploy('turns', [note('turning')], version && as(version));
      const name = `turns-v${at + 2}`;
      expect(status).toMatchObject({ status: 'running', workflow: { appRevision: version ?? name } });
      const [tracker, ...others] = await trackers('turns');
      expect([tracker.metadata.annotations[PUBLISH], others]).toEqual([version, []]);
      expect((await map('turning')).metadata).toMatchObject({ uid, labels: { 'app.oam.dev/appRevision': name } });
    }
  });

  test('going back to a version and its spec reuses the revision', async () => {
    await deploy('back', [note('back-1')], as('one'));
    await deploy('back', [note('back-2')], as('two'));
    expect((await deploy('back', [note('back-1')], as('one'))).latestRevision.name).toBe('back-v1');
    expect([await text('back-1'), await text('back-2')]).toEqual(['hello', undefined]);
  });

  test("a slow pass of the old version does not write over the new one's objects", async () => {
    await deploy('late', [note('late', 'old')], as('one'));
    await put('late', [note('late', 'new')], as('one'));
    await cluster.kubectl('patch', 'configmap', 'late', '-p', '{"data":{"text":"drifted"}}');
    await interrupt(
      () => slow.reconcile(keyOf('late')),
      { path: '/configmaps/late' },
      async () => {
        await put('late', [note('late', 'new')], as('two'));
        await settle(fn, 'late');
      },
    );
    expect(proxy.calls.filter(({ method, query }) => method === 'PATCH' && !query.dryRun)).toEqual([]);
    expect(await text('late')).toBe('new');
  });

  test('what `vela workflow rollback` writes restores the earlier version', async () => {
    await deploy('undo', [note('undo', 'good')], as('good'));
    const stuck = [note('undo', 'bad'), { name: 'undo-server', type: 'server' }];
    expect((await deploy('undo', stuck, as('bad'))).status).toBe('runningWorkflow');

    const { spec, status } = await cluster.api.get(ApplicationRevision, keyOf('undo-v1'));
    expect(status.succeeded).toBe(true);
    await put('undo', spec.application.spec.components, as('good'));
    const latestRevision = { name: 'undo-v1', revision: 1 };
    const restored = { workflow: { message: null, ...status.workflow }, services: null, latestRevision };
    await cluster.api.patchStatus(Application, await readApp(cluster, 'undo'), restored);
    await cluster.kubectl('delete', 'applicationrevision', 'undo-v2');
    await settle(fn, 'undo');
    expect((await readApp(cluster, 'undo')).status).toMatchObject({ status: 'running', latestRevision });
    expect(await text('undo')).toBe('good');
    expect(await cluster.kubectl('get', 'deployments', '-o', 'name')).not.toContain('undo-server');
    expect(names(await trackers('undo'))).toEqual(['undo-good-default']);
  });

  test('what `vela up --revision` writes deploys that revision, with its definitions', async () => {
    await cluster.apply(maps('again', 'then'));
    await deploy('again', [{ name: 'again', type: 'again' }], as('one'));
    await cluster.apply(maps('again', 'now', ['a', 'b']));
    await deploy('again', [{ name: 'again', type: 'again' }], as('two'));

    const { metadata, spec } = await cluster.api.get(ApplicationRevision, keyOf('again-v1'));
    await put('again', spec.application.spec.components, as('three'));
    const compression = { type: 'gzip', data: gzipSync(JSON.stringify(spec)).toString('base64') };
    await cluster.api.create(ApplicationRevision, {
      metadata: { ...keyOf('again-v3'), labels: metadata.labels, ...as('three') },
      spec: { application: { spec: { components: [] } }, compression },
    });
    const status = { workflow: null, services: null, latestRevision: { name: 'again-v3', revision: 3 } };
    await cluster.api.patchStatus(Application, await readApp(cluster, 'again'), status);
    await settle(fn, 'again');
    expect([await text('again-a'), await text('again-b')]).toEqual(['then', undefined]);
  });

  test('together with autoUpdate it is reported', async () => {
    await deploy('both', [note('both')], { annotations: { ...AUTO.annotations, [PUBLISH]: 'one' } });
    expect(conditionOf(await readApp(cluster, 'both'), 'Parsed').message).toMatch(/publishVersion or .*autoUpdate/);
    expect(await trackers('both')).toEqual([]);
  });
});

describe('autoUpdate', () => {
  test("a definition's event updates those that ask for it, and collects only after success", async () => {
    await cluster.apply(maps('moving', '1', ['a', 'b']));
    await deploy('follows', [{ name: 'follows', type: 'moving' }], AUTO);
    await deploy('stays', [{ name: 'stays', type: 'moving' }]);

    const gated = { status: { healthPolicy: 'isHealth: context.outputs.a.metadata.labels.open != _|_' } };
    const definition = maps('moving', '2', ['a'], gated);
    definition.spec.schematic.cue.template += '\noutput: {apiVersion: "v1", kind: "ConfigMap"}';
    await cluster.apply(definition);
    await fn.changed(definition);
    expect(await text('follows-a')).toBe('2');
    await Promise.all([settle(fn, 'follows'), settle(fn, 'stays')]);
    expect([await text('follows-b'), await text('stays-a')]).toEqual(['1', '1']);

    await cluster.kubectl('label', 'configmap', 'follows-a', 'open=yes');
    await settle(fn, 'follows');
    expect(await text('follows-b')).toBeUndefined();
    expect(await readApp(cluster, 'follows')).toMatchObject({
      metadata: { generation: 1 },
      status: { status: 'running', latestRevision: { name: 'follows-v2' } },
    });
    expect(await trackers('follows')).toHaveLength(1);
  });

  test.each([
    ['read', (name) => ({ method: 'GET', path: `/configmaps/${name}` })],
    ['delete', isDeleteOf],
  ])('a slow collection, held at its %s, spares what a later revision wants again', async (name, match) => {
    await cluster.apply(maps(name, '1', ['a', 'b']));
    await deploy(name, [{ name, type: name }], AUTO);
    const { uid } = (await map(`${name}-b`)).metadata;
    await cluster.apply(maps(name, '1', ['a']));
    await interrupt(
      () => slow.reconcile(keyOf(name)),
      match(`${name}-b`),
      async () => {
        await cluster.apply(maps(name, '1', ['a', 'b']));
        await settle(fn, name);
      },
    );
    await settle(fn, name);
    expect((await map(`${name}-b`)).metadata.uid).toBe(uid);
  });

  test('an object that no revision rewrites is spared each time that it is wanted again', async () => {
    const rules = [{ selector: { resourceNames: ['guest-b'] } }];
    const shared = { policies: [{ name: 'share', type: 'shared-resource', properties: { rules } }] };
    await cluster.apply(maps('guest', '1', ['a', 'b']));
    await deploy('host', [note('guest-b')], {}, shared);
    await deploy('guest', [{ name: 'guest', type: 'guest' }], AUTO, shared);
    for (let round = 0; round < 2; round++) {
      await cluster.apply(maps('guest', '1', ['a']));
      await interrupt(
        () => slow.reconcile(keyOf('guest')),
        { method: 'PATCH', path: '/configmaps/guest-b' },
        async () => {
          await cluster.apply(maps('guest', '1', ['a', 'b']));
          await settle(fn, 'guest');
          proxy.calls.splice(
            0,
            proxy.calls.findLastIndex(({ method }) => method === 'PATCH'),
          );
        },
      );
      expect(proxy.calls[0]).toMatchObject({ path: expect.stringContaining('guest-b'), status: 409 });
    }
  });

  test("a tracker of KubeVela's with a stale label is taken over with no write, and is collected in its turn", async () => {
    await cluster.apply(maps('heir', '1', ['a', 'b']));
    await deploy('heir', [{ name: 'heir', type: 'heir' }], AUTO);
    const metadata = { labels: { 'app.oam.dev/appRevision': 'heir-v0' }, annotations: null };
    const { uid } = (await change(ResourceTracker, { name: 'heir-v1-default' }, { metadata })).metadata;
    const revision = await cluster.api.get(ApplicationRevision, keyOf('heir-v1'));
    await cluster.api.patchStatus(ApplicationRevision, revision, { workflow: { steps: null } });
    expect(await writesOf('heir')).toEqual([]);

    await cluster.api.patchStatus(Application, await readApp(cluster, 'heir'), { workflow: null });
    await settle(fn, 'heir');
    expect(await trackers('heir')).toMatchObject([{ metadata: { uid } }]);

    // The pass dies between naming the new revision and making its tracker.
    await cluster.apply(maps('heir', '2', ['a']));
    proxy.cut({ method: 'POST', path: '/resourcetrackers' }, { times: Infinity });
    expect((await slow.reconcile(keyOf('heir'))).status).toBe(503);
    await settle(fn, 'heir');
    expect([await text('heir-a'), await text('heir-b')]).toEqual(['2', undefined]);
  });
});

describe('definition revisions', () => {
  const revisionsOf = (name) =>
    cluster.api.list(DefinitionRevision, { labels: { 'componentdefinition.oam.dev/name': name } });
  async function announce(definition, to = fn) {
    await cluster.apply(definition);
    return (await to.changed(definition)).body.writes.filter(({ kind }) => kind.includes('Definition'));
  }
  const warningsOn = (name) =>
    cluster.kubectl('get', 'events', '-A', `--field-selector=involvedObject.name=${name},type=Warning`);

  test('each change is recorded once, and can be pinned by components, traits, policies and overrides', async () => {
    const trait = (said) => define('Trait', 'counted', `patchOutputs: a: data: trait: "${said}"`);
    const policy = (said) =>
      define('Policy', 'ruled', `output: {apiVersion: "v1", kind: "ConfigMap", data: text: "${said}"}`);
    for (const said of ['1', '2', '3']) {
      for (const definition of [maps('tally', said), trait(said), policy(said)]) await announce(definition);
    }
    expect(await announce(maps('tally', '3'))).toEqual([]);
    const revisions = await revisionsOf('tally');
    expect(names(revisions)).toEqual(['tally-v1', 'tally-v2', 'tally-v3']);
    const { revisionHash } = revisions[2].spec;
    expect(revisions[2].spec).toMatchObject({ revision: 3, definitionType: 'Component' });
    expect((await cluster.api.get(ComponentDefinition, keyOf('tally', 'vela-system'))).status).toEqual({
      latestRevision: { name: 'tally-v3', revision: 3, revisionHash },
    });

    const components = [
      { name: 'pin-one', type: 'tally@v1', traits: [{ type: 'counted@v2' }] },
      { name: 'pin-two', type: 'tally' },
      { name: 'pin-three', type: 'tally' },
    ];
    const policies = [
      { name: 'pin-rule', type: 'ruled@v1', properties: {} },
      { name: 'swap', type: 'override', properties: { components: [{ name: 'pin-two', type: 'tally@v2' }] } },
    ];
    const { services } = await deploy('pins', components, as('one'), { policies });
    expect(await Promise.all(['pin-two-a', 'pin-three-a', 'pin-rule'].map(text))).toEqual(['2', '3', '1']);
    expect((await map('pin-one-a')).data).toEqual({ text: '1', trait: '2' });
    expect(services.find(({ name }) => name === 'pin-one').traits).toMatchObject([{ type: 'counted-v2' }]);

    await deploy('pins', [{ name: 'pin-one', type: 'tally@v9' }]);
    expect(conditionOf(await readApp(cluster, 'pins'), 'Parsed').message).toMatch(/\[0\]\.type.*tally@v9/);
  });

  test('a named version is never overwritten, and a partial one follows the newest match', async () => {
    const versioned = (version, said = version) => maps('semantic', said, ['a'], { version });
    for (const version of ['1.9', '1.10.0', '2.0.0']) await announce(versioned(version));
    await announce(versioned('1.10.0', 'tampered'));
    expect(await warningsOn('semantic')).toContain('semantic-v1.10.0 exists with other contents');
    const annotated = maps('semantic', 'named');
    await announce({
      ...annotated,
      metadata: { ...annotated.metadata, annotations: { 'definitionrevision.oam.dev/name': 'next' } },
    });
    expect((await revisionsOf('semantic')).map(({ metadata, spec }) => [metadata.name, spec.revision])).toEqual([
      ['semantic-v1.10.0', 2],
      ['semantic-v1.9.0', 1],
      ['semantic-v2.0.0', 3],
      ['semantic-vnext', 4],
    ]);

    const components = [{ name: 'partial', type: 'semantic@v1' }];
    expect((await deploy('partial', components)).status).toBe('rendering');
    await deploy('partial', components, AUTO);
    expect(await text('partial-a')).toBe('1.10.0');
    // Its event is lost.
    await cluster.apply(versioned('1.11.0'));
    await settle(fn, 'partial');
    expect(await text('partial-a')).toBe('1.11.0');

    await announce(versioned('one'));
    expect(await warningsOn('semantic')).toContain('spec.version');
  });

  test("KubeVela's revision is recognised by its contents, and another kind's name is passed over", async () => {
    const definition = maps('shared-name', '1');
    await announce(define('Trait', 'shared-name', 'patch: {}'));
    await announce(definition);
    const [ours] = await revisionsOf('shared-name');
    expect(ours.metadata.name).toBe('shared-name-v2');

    const workload = { definition: { apiVersion: '', kind: '' } };
    const spec = { revisionHash: 'of-go', componentDefinition: { spec: { workload } } };
    await cluster.api.patch(DefinitionRevision, ours, { spec });
    const stored = await cluster.api.get(ComponentDefinition, definition.metadata);
    await cluster.api.patchStatus(ComponentDefinition, stored, { latestRevision: { revisionHash: 'of-go' } });
    expect(await announce(definition)).toEqual([]);
  });

  test.each([
    ['twice', 'POST', '1'],
    ['overtaken', 'POST', '2'],
    ['outdated', 'GET', '2'],
  ])('%s: a slow pass adds no revision to those of a quick one', async (name, method, said) => {
    await cluster.apply(maps(name, '1'));
    const match = { method, path: /definitionrevisions$/ };
    await interrupt(
      () => slow.changed(maps(name, '1')),
      match,
      () => announce(maps(name, said)),
    );
    const revisions = await revisionsOf(name);
    expect(revisions).toHaveLength(1);
    expect(revisions[0].spec.componentDefinition.spec.schematic).toEqual(maps(name, said).spec.schematic);
  });

  test('a sweep makes up for lost events, in the namespaces that are in scope', async () => {
    for (const name of ['inside', 'outside']) {
      await cluster.apply(namespace(name));
      await cluster.apply(maps('swept', '1', ['a'], {}, name));
    }
    await cluster.apply(maps('swept', '1'));
    const scoped = await cluster.run(application, { env: { ZEROLOOP_WATCH_NAMESPACES: 'inside' } });
    await scoped.sweep();
    await scoped.changed(maps('swept', '1', ['a'], {}, 'outside'));
    expect((await revisionsOf('swept')).map(({ metadata }) => metadata.namespace)).toEqual(['inside', 'vela-system']);
    expect((await scoped.sweep()).body.writes).toEqual([]);
  });

  test('without their CRD, only pinned types fail', async () => {
    await cluster.kubectl('delete', 'crd', 'definitionrevisions.core.oam.dev');
    expect((await deploy('bare', [{ name: 'bare', type: 'afterwards' }])).status).toBe('rendering');
    expect(await announce(maps('afterwards', '1'))).toEqual([]);
    expect(await text('bare-a')).toBe('1');
    await deploy('bare', [{ name: 'bare', type: 'afterwards@v1' }], AUTO);
    expect(conditionOf(await readApp(cluster, 'bare'), 'Parsed').message).toContain('no DefinitionRevision');
  });
});
