import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cleanManifest } from '../../functions/work/manifest/clean.ts';
import { CLEANERS } from '../../functions/work/manifest/kinds.ts';
import { withoutRefusedNulls } from '../../functions/work/manifest/nulls.ts';

const SERVER = { uid: 'u', resourceVersion: '7', generation: 2, creationTimestamp: '2026-01-01T00:00:00Z' };
const RBAC = 'rbac.authorization.k8s.io/v1';

const written = (apiVersion, kind, fields = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', ...metadata },
  ...fields,
});
const exported = (apiVersion, kind, fields = {}, metadata = {}) =>
  written(apiVersion, kind, { ...fields, status: { phase: 'Active' } }, { ...SERVER, ...metadata });
const lastApplied = (object) => ({
  annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(object) },
});
const managed = (operation, fieldsV1) => ({ managedFields: [{ manager: 'm', operation, fieldsV1 }] });

describe('metadata', () => {
  test("loses servers', controllers' and our own records, and keeps the user's wishes", () => {
    const wishes = { 'zeroloop.dev/deletion-policy': 'Orphan', team: 'x' };
    const annotations = {
      ...wishes,
      'deployment.kubernetes.io/revision': '3',
      'multicluster.x-k8s.io/spec-hash': 'abc',
      'zeroloop.dev/preexisting': 'true',
    };
    expect(cleanManifest(exported('apps/v1', 'Deployment', {}, { annotations, ownerReferences: [{}] }))).toEqual(
      written('apps/v1', 'Deployment', {}, { annotations: wishes }),
    );
  });

  test.each([
    ['nothing', {}, undefined],
    [
      'an unreadable annotation',
      { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{' } },
      undefined,
    ],
    ["kubectl's annotation", lastApplied({ metadata: { finalizers: ['x.io/a'] } }), ['x.io/a']],
    ['an apply', managed('Apply', { 'f:metadata': { 'f:finalizers': { 'v:"x.io/a"': {} } } }), ['x.io/a']],
    ['an update', managed('Update', { 'f:metadata': { 'f:finalizers': { 'v:"x.io/b"': {} } } }), undefined],
  ])("judges an export's finalizers by %s", (_evidence, metadata, finalizers) => {
    const manifest = exported('v1', 'ConfigMap', {}, { ...metadata, finalizers: ['x.io/a', 'x.io/b'] });
    expect(cleanManifest(manifest).metadata).toEqual({ name: 'a', finalizers });
  });
});

describe('a Service', () => {
  const addresses = { clusterIP: '10.96.0.9', clusterIPs: ['10.96.0.9'] };
  const spec = { ...addresses, ipFamilies: ['IPv4'], healthCheckNodePort: 30003 };
  const ports = [
    { port: 53, protocol: 'UDP', nodePort: 30001 },
    { port: 80, protocol: 'TCP', nodePort: 30002 },
  ];
  const bare = ports.map(({ port, protocol }) => ({ port, protocol }));
  const chosen = { ...addresses, ports: [ports[0], bare[1]] };
  const fields = { 'f:clusterIP': {}, 'f:ports': { 'k:{"port":53,"protocol":"UDP"}': { 'f:nodePort': {} } } };

  test.each([
    ['loses what was allocated', {}, { ports: bare }],
    ['keeps what kubectl was given', lastApplied({ spec: chosen }), chosen],
    ['keeps what a client set', managed('Update', { 'f:spec': fields }), chosen],
  ])('that was exported %s', (_what, metadata, expected) => {
    expect(cleanManifest(exported('v1', 'Service', { spec: { ...spec, ports } }, metadata)).spec).toEqual(expected);
  });

  test('stays headless', () => {
    const headless = { clusterIP: 'None', clusterIPs: ['None'] };
    expect(cleanManifest(exported('v1', 'Service', { spec: headless })).spec).toEqual(headless);
  });
});

describe('a Job', () => {
  const generated = { 'batch.kubernetes.io/controller-uid': 'u', 'controller-uid': 'u', 'job-name': 'a' };
  const labels = { ...generated, app: 'x' };
  const spec = { selector: { matchLabels: generated }, template: { metadata: { labels } } };

  test('loses its generated selector and labels, even when its uid was cut by hand', () => {
    const own = { labels: { app: 'x' } };
    expect(cleanManifest(written('batch/v1', 'Job', { spec }, { labels }))).toEqual(
      written('batch/v1', 'Job', { spec: { template: { metadata: own } } }, own),
    );
  });

  test('keeps a manual selector', () => {
    const manual = { ...spec, manualSelector: true };
    expect(cleanManifest(exported('batch/v1', 'Job', { spec: manual })).spec).toEqual(manual);
  });
});

const token = { name: 'kube-api-access-x7k2p' };
test.each([
  [
    'v1',
    'PersistentVolumeClaim',
    { spec: { volumeName: 'pvc-1' } },
    { annotations: { 'pv.kubernetes.io/bound-by-controller': 'yes' } },
    { spec: {} },
  ],
  ['v1', 'PersistentVolumeClaim', { spec: { volumeName: 'mine' } }, {}, { spec: { volumeName: 'mine' } }],
  [
    'v1',
    'PersistentVolume',
    { spec: { claimRef: { name: 'c', uid: 'u' } } },
    {},
    { spec: { claimRef: { name: 'c' } } },
  ],
  ['v1', 'ServiceAccount', { secrets: [{ name: 'a-token-x7k2p' }, { name: 'b' }] }, {}, { secrets: [{ name: 'b' }] }],
  [
    'v1',
    'Secret',
    { type: 'kubernetes.io/service-account-token', data: { token: 'eA==', 'ca.crt': 'eA==', namespace: 'eA==' } },
    { annotations: { 'kubernetes.io/service-account.uid': 'u' } },
    { type: 'kubernetes.io/service-account-token' },
  ],
  [
    'v1',
    'Namespace',
    { spec: { finalizers: ['kubernetes'] } },
    { labels: { 'kubernetes.io/metadata.name': 'a' } },
    { spec: {} },
  ],
  [
    'v1',
    'Pod',
    { spec: { nodeName: 'n', priority: 0, volumes: [token], containers: [{ volumeMounts: [token, { name: 'v' }] }] } },
    { labels: { 'pod-template-hash': 'h' } },
    { spec: { containers: [{ volumeMounts: [{ name: 'v' }] }] } },
  ],
  [RBAC, 'ClusterRole', { aggregationRule: {}, rules: [{ verbs: ['get'] }] }, {}, { aggregationRule: {} }],
  [RBAC, 'ClusterRole', { rules: [{ verbs: ['get'] }] }, {}, { rules: [{ verbs: ['get'] }] }],
  [
    'apps/v1',
    'StatefulSet',
    { spec: { volumeClaimTemplates: [{ metadata: { creationTimestamp: null }, status: { phase: 'Pending' } }] } },
    {},
    { spec: { volumeClaimTemplates: [{ metadata: {} }] } },
  ],
])('an exported %s %s keeps only what its author wrote (%#)', (apiVersion, kind, fields, metadata, expected) => {
  expect(cleanManifest(exported(apiVersion, kind, fields, metadata))).toEqual(written(apiVersion, kind, expected));
});

test.each([
  ['kube-controller-manager', {}],
  ['kubectl', { replicas: 7 }],
])('replicas go only if an autoscaler set them (%s)', (manager, spec) => {
  const managedFields = [{ manager, operation: 'Update', subresource: 'scale' }];
  expect(cleanManifest(exported('apps/v1', 'Deployment', { spec: { replicas: 7 } }, { managedFields })).spec).toEqual(
    spec,
  );
});

test('a CA bundle goes only if it was injected', () => {
  const webhooks = [{ clientConfig: { caBundle: 'eA==' } }];
  const clean = (annotations) =>
    cleanManifest(
      exported('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', { webhooks }, { annotations }),
    ).webhooks;
  expect(clean({ 'cert-manager.io/inject-ca-from': 'a/b' })).toEqual([{ clientConfig: {} }]);
  expect(clean({})).toEqual(webhooks);
});

test.each([
  written('v1', 'Service', { spec: { clusterIP: '10.96.0.9', ports: [{ port: 80, nodePort: 30001 }] } }),
  written('v1', 'Pod', { spec: { nodeName: 'n', priority: 5 } }, { finalizers: ['x.io/a'] }),
  written('v1', 'ConfigMap', {}, { annotations: { 'zeroloop.dev/preexisting': 'true' } }),
  written('batch/v1', 'Job', { spec: { template: { metadata: { labels: { 'job-name': 'a' } } } } }),
  written('x.io/v1', 'Secret', { stringData: { a: 'b' }, spec: { big: 2n ** 60n, unset: null, status: {} } }),
  written('apiextensions.k8s.io/v1', 'CustomResourceDefinition', { spec: { default: null, enum: [null] } }),
])('a $apiVersion $kind written by hand is unchanged', (manifest) => {
  expect(cleanManifest(manifest)).toEqual(manifest);
});

test("a template's nulls go, but a key without a value stays", () => {
  const manifest = written('v1', 'ConfigMap', { data: { empty: null }, binaryData: null }, { labels: null });
  expect(cleanManifest(manifest)).toStrictEqual(written('v1', 'ConfigMap', { data: { empty: '' } }));
});

test('a custom resource loses only the nulls that the server refuses', () => {
  const body = { spec: { a: null, list: [{ a: null }], kept: { a: null } } };
  const refusal = (path) => `${path}: Invalid value: "null": ${path} in body must be of type string: "null"`;
  expect(withoutRefusedNulls(body, `[${refusal('spec.a')}, ${refusal('spec.list[0].a')}]`)).toStrictEqual({
    spec: { list: [{}], kept: { a: null } },
  });
  expect(withoutRefusedNulls(body, 'spec.a: Required value')).toBeUndefined();
});

test("a Secret's stringData is folded into its data, and wins", () => {
  const secret = written('v1', 'Secret', { data: { a: 'eA==', b: 'eA==' }, stringData: { b: 'é', c: null, bad: 1 } });
  expect(cleanManifest(secret)).toEqual(
    written('v1', 'Secret', { data: { a: 'eA==', b: 'w6k=', c: '' }, stringData: { bad: 1 } }),
  );
});

describe('any manifest, however malformed', () => {
  const key = fc.constantFrom(
    ...['metadata', 'spec', 'status', 'uid', 'labels', 'annotations', 'finalizers', 'managedFields', 'template'],
    ...['selector', 'controller-uid', 'ports', 'port', 'nodePort', 'data', 'stringData', 'secrets', 'name'],
    ...['containers', 'volumes', '__proto__', 'toString'],
  );
  const { tree } = fc.letrec((tie) => ({
    tree: fc.dictionary(key, tie('value'), { maxKeys: 6, noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, '', 'x', 1, true, 2n ** 60n),
      tie('tree'),
      fc.array(tie('value'), { maxLength: 2 }),
    ),
  }));
  const manifests = fc.tuple(fc.constantFrom(...CLEANERS.keys(), 'x.io/Thing'), tree).map(([id, fields]) => {
    const [group, kind] = id.split('/');
    return { ...fields, apiVersion: group ? `${group}/v1` : 'v1', kind };
  });
  const partsOf = (value) =>
    value && typeof value === 'object' ? [value, ...Object.values(value).flatMap(partsOf)] : [];

  test('is left untouched, shares nothing with its copy, and is clean after one cleaning', () => {
    const property = fc.property(manifests, (manifest) => {
      const parts = new Set(partsOf(manifest).map(Object.freeze));
      const cleaned = cleanManifest(manifest);
      expect(partsOf(cleaned).filter((part) => parts.has(part))).toEqual([]);
      expect(cleanManifest(cleaned)).toEqual(cleaned);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
