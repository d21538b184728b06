import { describe, expect, test } from 'vitest';
import { ApplicationError } from '../../functions/application/model.ts';
import { renderPolicies } from '../../functions/application/rendering/index.ts';
import { inputsFor, render, renderAll, stored } from './render-fixtures.ts';

const object = (kind: string, fields = '') => `{apiVersion: "v1", kind: "${kind}"\n${fields}\n}`;
const box = `output: ${object('Box')}`;
const extra = (fields = '', kind = 'Note') => `outputs: note: ${object(kind, fields)}`;
const withStatus = (status: object) => ({ live: async () => stored('Box', 'web', { status }) });
const OWNER = {
  'app.oam.dev/name': 'shop',
  'app.oam.dev/namespace': 'team',
  'app.oam.dev/component': 'web',
  'app.oam.dev/appRevision': 'shop-v3',
};

describe('templates', () => {
  test('see their context', async () => {
    const template = `output: ${object('Box', 'seen: context')}`;
    const placement = { cluster: 'east', namespace: 'prod' };
    const metadata = { annotations: { 'zeroloop.dev/managed-by': 'application' } };
    const { workload } = await render({ components: { template }, placement, metadata }, { properties: { size: 2 } });
    expect(workload?.manifest.seen).toEqual({
      name: 'web',
      appName: 'shop',
      namespace: 'prod',
      appRevision: 'shop-v3',
      appRevisionNum: 3,
      revision: expect.stringMatching(/^[0-9a-f]{16}$/),
      appLabels: {},
      appAnnotations: {},
      components: [expect.objectContaining({ name: 'web' })],
      parameter: { size: 2 },
      cluster: 'east',
      clusterVersion: expect.objectContaining({ minor: 34 }),
      publishVersion: '',
      workflowName: '',
      replicaKey: '',
    });
  });

  test('of traits see what was rendered before them', async () => {
    const { extras } = await render({
      components: { box: `${box}\n${extra('n: 1')}` },
      traits: {
        first: 'patch: size: 2',
        second: `outputs: sum: ${object('Sum', 'seen: [context.output.size, context.outputs.note.n, context.componentType]')}`,
      },
    });
    expect(extras[1]?.manifest.seen).toEqual([2, 1, 'box']);
  });

  test('of components see the live workload once there is one', async () => {
    const components = {
      box: `output: ${object('Box', 'if context.output.status.id != _|_ {id: context.output.status.id}')}`,
    };
    expect((await render({ components })).workload?.manifest.id).toBeUndefined();
    expect((await render({ components, clusters: withStatus({ id: 7 }) })).workload?.manifest.id).toBe(7);
  });

  test('give the same objects whatever the live status, unless they ask for it', async () => {
    const traits = { copy: extra('of: context.output'), peek: 'if context.output.status != _|_ {patch: {}}' };
    const scene = { components: { box }, traits };
    expect(await render({ ...scene, clusters: withStatus({ ready: 1 }) })).toEqual(await render(scene));
  });

  test('of PostDispatch traits wait for the status that they read', async () => {
    const late = { template: extra('at: context.output.status.address'), stage: 'PostDispatch' };
    const scene = { components: { box }, traits: { late } };
    expect(await render(scene)).toMatchObject({
      workload: { stage: 'DefaultDispatch' },
      extras: [],
      waiting: [{ trait: 0, message: expect.stringContaining('trait "late"') }],
    });
    const { extras, waiting } = await render({ ...scene, clusters: withStatus({ address: 'here' }) });
    expect([extras, waiting]).toMatchObject([[{ stage: 'PostDispatch', manifest: { at: 'here' } }], undefined]);
  });

  test('may have no workload', async () => {
    expect(await render({ components: { none: 'output: {}' } })).toMatchObject({ workload: undefined, extras: [] });
  });

  test('cost as many batches for twenty components as for one', async () => {
    const traits = { size: 'patch: size: 2', copy: extra('size: context.output.size'), all: 'patch: l: [...{x: 1}]' };
    const scene = { components: { box: `output: ${object('Box', 'size: *1 | int, l: [{}]')}` }, traits };
    const component = { type: 'box', traits: Object.keys(traits).map((type) => ({ type })) };
    const [one, twenty]: [number[], number[]] = [[], []];
    await renderAll([{ ...component, name: 'web' }], { ...scene, batches: one });
    const many = Array.from({ length: 20 }, (_, index) => ({ ...component, name: `web-${index}` }));
    const results = await renderAll(many, { ...scene, batches: twenty });
    expect(twenty).toEqual(one.map((size) => size * 20));
    expect(results).toMatchObject(
      many.map(({ name }) => ({ workload: { manifest: { metadata: { name }, size: 2, l: [{ x: 1 }] } } })),
    );
  });
});

describe('errors', () => {
  test.each([
    ['errs', 'errs: ["too big"]', /^component "web", trait "bad": too big/],
    [
      'a missing property',
      'parameter: size: int\npatch: size: parameter.size',
      /^component "web", trait "bad": .*parameter.size/,
    ],
    [
      'an object with no kind',
      'outputs: note: apiVersion: "v1"',
      /^component "web", trait "bad": outputs.note.kind: is required/,
    ],
    [
      'a label that is a number',
      extra('metadata: labels: n: 1'),
      /trait "bad": outputs.note.metadata.labels.n: must be a string/,
    ],
  ])('name the component, the trait and the field, for %s', async (_, bad, message) => {
    await expect(render({ components: { box }, traits: { bad } })).rejects.toThrow(message);
  });

  test('of one component leave the others rendered', async () => {
    const components = { sized: `parameter: size: int\noutput: ${object('Box', 'size: parameter.size')}` };
    const sized = (name: string, size: unknown) => ({ name, type: 'sized', properties: { size } });
    const [bad, good] = await renderAll([sized('bad', 'big'), sized('good', 1)], { components });
    expect(bad).toBeInstanceOf(ApplicationError);
    expect(bad).toHaveProperty('message', expect.stringMatching(/^component "bad": .*size/));
    expect(good).toMatchObject({ workload: { manifest: { size: 1 } } });
  });
});

describe('metadata', () => {
  test("is the template's, then the Application's, then ours, less what is filtered", async () => {
    const own = 'metadata: labels: {a: "template", b: "template", "app.oam.dev/name": "other"}';
    const { workload, extras } = await render({
      components: { box: `output: ${object('Box', own)}\n${extra()}` },
      metadata: {
        labels: { b: 'app', private: 'x' },
        annotations: {
          kept: 'yes',
          private: 'x',
          'filter.oam.dev/label-keys': 'other, private',
          'filter.oam.dev/annotation-keys': 'private',
          'kubectl.kubernetes.io/last-applied-configuration': '{}',
          'zeroloop.dev/managed-by': 'application',
        },
      },
    });
    const common = { ...OWNER, b: 'app', 'app.oam.dev/app-revision-hash': 'abc', 'app.oam.dev/cluster': '' };
    expect(workload?.manifest.metadata).toEqual({
      name: 'web',
      namespace: 'team',
      annotations: { kept: 'yes' },
      labels: { ...common, a: 'template', 'app.oam.dev/resourceType': 'WORKLOAD', 'workload.oam.dev/type': 'box' },
    });
    expect(extras[0]?.manifest.metadata.labels).toEqual({
      ...common,
      'app.oam.dev/resourceType': 'TRAIT',
      'trait.oam.dev/resource': 'note',
      'trait.oam.dev/type': 'AuxiliaryWorkload',
    });
  });

  test('gives unnamed objects names that differ, outlast edits, and yield to tracked ones', async () => {
    const scene = { components: { box }, traits: { Memo: `parameter: n: int\n${extra('n: parameter.n')}` } };
    async function names(n: number, tracked?: string) {
      const traits = [n, n + 1].map((each) => ({ type: 'Memo', properties: { n: each } }));
      const { extras } = await render({ ...scene, trackedName: () => tracked }, { traits });
      return extras.map(({ manifest }) => manifest.metadata.name);
    }
    const [first, second] = await names(1);
    expect(first).toMatch(/^web-memo-[0-9a-f]{10}$/);
    expect(second).not.toBe(first);
    expect(await names(5, second)).toEqual([first, second]);
    expect(await names(1, 'web-memo-old')).toEqual(['web-memo-old', second]);
  });

  test("takes the placement's namespace, else the object's, and none for a cluster-wide kind", async () => {
    const components = {
      box: `output: ${object('Box', 'metadata: namespace: "own"')}\n${extra('metadata: namespace: "own"', 'ClusterNote')}`,
    };
    const { workload, extras } = await render({ components });
    expect([workload?.manifest.metadata.namespace, extras[0]?.manifest.metadata.namespace]).toEqual(['own', undefined]);
    expect((await render({ components, placement: { namespace: 'prod' } })).workload?.manifest.metadata.namespace).toBe(
      'prod',
    );
  });
});

describe("a trait's definition", () => {
  test('can ask for the workload’s reference, and to manage it', async () => {
    const roll = {
      template: extra(),
      workloadRefPath: 'spec.targets[0].ref',
      manageWorkload: true,
      stage: 'PreDispatch',
    };
    const { extras, isWorkloadManaged } = await render({ components: { box }, traits: { roll } });
    expect(isWorkloadManaged).toBe(true);
    expect(extras).toMatchObject([{ stage: 'PreDispatch', trait: 0, key: 'note' }]);
    expect(extras[0]?.manifest.spec).toEqual({ targets: [{ ref: { apiVersion: 'v1', kind: 'Box', name: 'web' } }] });
    expect(extras[0]?.manifest.metadata.labels?.['trait.oam.dev/manage-workload']).toBe('true');
  });

  test('can keep its objects on the control plane', async () => {
    const { workload, extras } = await render({
      components: { box },
      traits: { hub: { template: extra(), controlPlaneOnly: true } },
      placement: { cluster: 'east', clusterLabel: 'east', namespace: 'prod' },
    });
    const place = (cluster: string, namespace: string) => ({
      cluster,
      manifest: { metadata: { namespace, labels: { 'app.oam.dev/cluster': cluster } } },
    });
    expect([workload, ...extras]).toMatchObject([place('east', 'prod'), place('local', 'team')]);
  });
});

test('a Terraform component becomes a Configuration, without cue', async () => {
  const terraform = { type: 'remote', configuration: 'git://modules', path: 'db', providerRef: { name: 'default' } };
  const properties = { size: 2, customRegion: 'north', writeConnectionSecretToRef: { name: 'login' } };
  const batches: number[] = [];
  const { workload } = await render({ components: { db: { schematic: { terraform } } }, batches }, { properties });
  expect(workload?.manifest).toMatchObject({ kind: 'Configuration', metadata: { name: 'web', labels: OWNER } });
  expect(workload?.manifest.spec).toEqual({
    remote: 'git://modules',
    path: 'db',
    providerRef: { name: 'default' },
    writeConnectionSecretToRef: { name: 'login', namespace: 'team' },
    customRegion: 'north',
    variable: { size: 2 },
  });
  expect(batches).toEqual([]);
});

test('a custom policy renders its objects under its own name', async () => {
  const policies = {
    quota: `parameter: n: int\noutput: ${object('Box', 'n: parameter.n')}\n${extra('metadata: name: "memo"')}`,
  };
  const inputs = inputsFor([], { policies, metadata: { labels: { team: 'a' } } });
  const labels = { ...OWNER, 'app.oam.dev/component': 'limit' };
  expect(await renderPolicies([{ name: 'limit', type: 'quota', properties: { n: 1 } }], inputs)).toEqual([
    { apiVersion: 'v1', kind: 'Box', n: 1, metadata: { name: 'limit', namespace: 'team', labels } },
    { apiVersion: 'v1', kind: 'Note', metadata: { name: 'memo', namespace: 'team', labels } },
  ]);
  await expect(renderPolicies([{ name: 'limit', type: 'quota' }], inputs)).rejects.toThrow(
    /^policy "limit": .*parameter.n/,
  );
});
