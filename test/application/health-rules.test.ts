import { expect, test, vi } from 'vitest';
import type { KubeObject } from 'zeroloop';
import { checkHealth, type HealthOptions } from '../../functions/application/health/index.ts';
import type { Rendered, RenderedObject } from '../../functions/application/model.ts';
import { realCue } from './cue-support.ts';

const READY = {
  healthPolicy: 'isHealth: context.output.status.ready >= parameter.wanted',
  customStatus: 'message: "\\(context.name) has \\(context.output.status.ready)"',
};

function object(name: string, place: Partial<RenderedObject> = {}, apiVersion = 'v1'): RenderedObject {
  const manifest = { apiVersion, kind: 'Thing', metadata: { name, namespace: 'shop' } };
  return { manifest, cluster: 'local', stage: 'DefaultDispatch', ...place };
}

interface Scene {
  spec?: object;
  traits?: [type: string, spec: object][];
  /** By `<cluster> <apiVersion> <name>`. */
  live?: Record<string, object | Error>;
  rendered?: Partial<Rendered>;
  options?: Partial<HealthOptions>;
  copies?: number;
}

async function judge({ spec = {}, traits = [], live = {}, rendered, options, copies = 1 }: Scene) {
  const definition = (spec: object) => ({ apiVersion: 'v1', kind: 'Definition', metadata: { name: 'd' }, spec });
  const component = { name: 'web', type: 't', properties: { wanted: 2 }, traits: traits.map(([type]) => ({ type })) };
  const cue = realCue();
  const batches = vi.spyOn(cue, 'query');
  const one = {
    instance: { component, cluster: 'local', clusterLabel: '' },
    workload: object('web'),
    isWorkloadManaged: false,
    extras: [],
  };
  const [service] = await checkHealth(Array(copies).fill({ ...one, ...rendered }), {
    app: { metadata: { name: 'app', namespace: 'shop' } } as HealthOptions['app'],
    revision: { name: 'app-v2' },
    definitions: {
      components: new Map([['t', definition(spec)]]),
      traits: new Map(traits.map(([type, spec]) => [type, definition(spec)])),
    },
    clusters: {
      async live({ cluster, apiVersion, name }) {
        const found = live[`${cluster} ${apiVersion} ${name}`];
        if (found instanceof Error) throw found;
        return found && ({ metadata: { name }, ...found } as KubeObject);
      },
    },
    cue,
    isTracked: () => true,
    ...options,
  });
  return { ...service, batches: batches.mock.calls.length };
}

const withReady = (ready: number) => ({ 'local v1 web': { status: { ready } } });

test('with no rule, an object that exists is healthy and cue is not asked', async () => {
  expect(await judge({ live: withReady(0) })).toEqual({
    name: 'web',
    namespace: 'shop',
    healthy: true,
    workloadHealthy: true,
    workloadDefinition: { apiVersion: '', kind: '' },
    batches: 0,
  });
});

test.each([
  [{ live: withReady(2) }, true, /^web has 2$/],
  [{ live: withReady(1) }, false, /^web has 1$/],
  [{}, false, /^Thing "web" is not found$/],
  [{ live: withReady(2), options: { isTracked: () => false } }, false, /has not been applied/],
  [{ live: { 'local v1 web': new Error('forbidden') } }, false, /cannot be read: forbidden/],
  [{ live: { 'local v1 web': {} } }, false, /healthPolicy: .*undefined field: status/],
  [{ live: withReady(2), rendered: { extras: [object('lost', { key: 'a' })] } }, false, /"lost" is not found/],
])('a workload is judged by what is live: %j', async (scene, healthy, message) => {
  const service = await judge({ spec: { status: READY }, ...scene });
  expect(service).toMatchObject({ healthy, workloadHealthy: healthy, message: expect.stringMatching(message) });
});

test('a broken message is reported and leaves health alone', async () => {
  const service = await judge({ spec: { status: { ...READY, customStatus: 'message: 1 &' } }, live: withReady(2) });
  expect(service).toMatchObject({ healthy: true, message: expect.stringMatching(/^customStatus: /) });
});

test('a condition on an absent field costs neither the message nor the truth', async () => {
  const status = {
    healthPolicy: 'isHealth: *true | bool\nif context.output.status.failed > 0 {isHealth: false}',
    customStatus:
      'let ips = context.output.status.ips\nif ips == _|_ {message: "no address"}\nif len(ips) > 0 {message: ips[0]}',
  };
  const without = await judge({ spec: { status }, live: withReady(0) });
  expect(without).toMatchObject({
    healthy: false,
    message: expect.stringMatching(/^no address; healthPolicy: .*failed/),
  });
  const live = { 'local v1 web': { status: { failed: 0, ips: ['a'] } } };
  expect(await judge({ spec: { status }, live })).toMatchObject({ healthy: true, message: 'a' });
});

test('the rules of many components share a batch', async () => {
  const status = { ...READY, details: 'ready: context.output.status.ready' };
  const service = await judge({ spec: { status }, live: withReady(2), copies: 12 });
  expect(service).toMatchObject({ healthy: true, details: { ready: '2' }, batches: 1 });
});

test('details are shown as text, and each rule sees the results before it', async () => {
  const details = `import "strings"
    name: strings.ToUpper(context.name), ratio: 2.0, list: [1, "a"], map: {a: true}
    absent: context.output.nothing
    open: {a: int}
    $ready: context.output.status.ready
    "own-use": {
      a: 1
    } @local()
    quiet: 1 @private()
    ${'n'.repeat(32)}: 1`;
  const status = {
    details,
    healthPolicy: 'isHealth: context.status.details.$ready == 2',
    customStatus: 'message: "\\(context.status.healthy) \\(context.status.details.name)"',
  };
  const service = await judge({ spec: { status }, live: withReady(2) });
  expect(service).toMatchObject({ healthy: true, message: 'true WEB', batches: 3 });
  expect(service.details).toEqual({
    name: 'WEB',
    ratio: '2.0',
    list: '[1, "a"]',
    map: '{\n\ta: true\n}',
    absent: '_|_',
    open: '_|_',
  });
});

test('traits keep their order, and each sees its own objects in their own cluster', async () => {
  const status = {
    healthPolicy: 'isHealth: context.outputs.a.up',
    customStatus: 'message: "\\(len(context.outputs))"',
  };
  const service = await judge({
    traits: [
      ['route', { status }],
      ['plain', {}],
      ['route', { status }],
    ],
    rendered: {
      extras: [object('one', { trait: 0, key: 'a', cluster: 'hub' }), object('two', { trait: 2, key: 'a' })],
    },
    live: { ...withReady(0), 'hub v1 one': { up: true }, 'local v1 two': { up: false } },
  });
  expect(service).toMatchObject({ healthy: false, workloadHealthy: true, message: '1' });
  expect(service.traits?.map(({ type, healthy }) => `${type} ${healthy}`)).toEqual([
    'route true',
    'plain true',
    'route false',
  ]);
});

test.each<Scene>([
  { options: { stages: ['PreDispatch', 'DefaultDispatch'] } },
  { rendered: { waiting: [{ trait: 0, message: 'no status' }] } },
])('a trait whose turn has not come is pending, and does not count: %j', async (scene) => {
  const service = await judge({ traits: [['late', { stage: 'PostDispatch' }]], live: withReady(0), ...scene });
  expect(service).toMatchObject({ healthy: true, traits: [{ type: 'late', healthy: false, pending: true }] });
});

test('a workload that a trait manages is not looked for', async () => {
  const service = await judge({
    spec: { status: READY },
    traits: [['rollout', {}]],
    rendered: { isWorkloadManaged: true },
  });
  expect(service.healthy).toBe(true);
});

const configuration = (state: string, observedGeneration = 2, revision = 'app-v2') => ({
  metadata: { generation: 2, labels: { 'app.oam.dev/appRevision': revision } },
  status: { observedGeneration, apply: { state, message: `is ${state}` } },
});

test.each([
  [configuration('Available'), undefined, true, 'is Available'],
  [configuration('Available', 0), undefined, true, 'is Available'],
  [configuration('Available', 1), undefined, false, 'is Available'],
  [configuration('Available', 2, 'app-v1'), undefined, false, 'is Available'],
  [configuration('Failed'), configuration('Available'), false, 'is Failed'],
  [undefined, configuration('Available'), true, 'is Available'],
  [new Error('forbidden'), configuration('Available'), false, 'Thing "web" cannot be read: forbidden'],
  [undefined, undefined, false, 'Thing "web" is not found'],
])('Terraform is read as v1beta2, then v1beta1: %j, %j', async (v1beta2, v1beta1, healthy, message) => {
  const group = 'terraform.core.oam.dev';
  const service = await judge({
    spec: { schematic: { terraform: {} } },
    rendered: { workload: object('web', {}, `${group}/v1beta2`) },
    live: {
      ...(v1beta2 && { [`local ${group}/v1beta2 web`]: v1beta2 }),
      ...(v1beta1 && { [`local ${group}/v1beta1 web`]: v1beta1 }),
    },
  });
  expect(service).toMatchObject({ healthy, message, batches: 0 });
});
