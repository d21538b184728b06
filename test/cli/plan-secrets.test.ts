import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Secrets } from '../../cli/preview/secrets.ts';

const VALUE = 'correct"horse';
const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, data: { password: btoa(VALUE) } };
const packed = gzipSync(JSON.stringify([secret])).toString('base64');
const component = { name: 'db', type: 'database', properties: { auth: [{ password: VALUE }] } };

test.each<[string, object]>([
  ['a Secret', secret],
  ['stringData', { kind: 'Secret', stringData: { password: VALUE } }],
  ['a Work', { spec: { workload: { manifests: [secret] } } }],
  ['a typed list', { kind: 'SecretList', items: [{ data: secret.data }] }],
  ["a tracker's raw", { spec: { managedResources: [{ kind: 'Secret', raw: secret }] } }],
  ['compressed data', { spec: { compression: { type: 'gzip', data: packed } } }],
  ['a revision', { spec: { application: { spec: { components: [component] } } } }],
  ['a last-applied annotation', { annotations: { last: JSON.stringify({ manifests: [secret], component }) } }],
  ["a step's properties", { kind: 'Workflow', steps: [{ type: 'step-group', subSteps: [component] }] }],
  ["KubeVela's copy of a run's values", { status: { workflowContext: { vars: `password: ${VALUE}` } } }],
  ['a manifest kept as YAML', { data: { 'login.yaml': `kind: Secret\nstringData:\n  password: ${VALUE}` } }],
])('hides the value in %s', (_, tree) => {
  const shown = JSON.stringify(new Secrets().mask(tree));
  expect(shown).toContain('(hidden 1)');
  for (const form of ['horse', btoa(VALUE), packed]) expect(shown).not.toContain(form);
});

test('hides a value that it has seen wherever it turns up, and leaves the rest', () => {
  const secrets = new Secrets();
  secrets.learn({ manifests: [secret] });
  const shown = secrets.mask({ url: `db://root:${VALUE}@db`, quoted: `bad: ${JSON.stringify(VALUE)}`, port: '5432' });
  expect(shown).toEqual({ url: 'db://root:(hidden 1)@db', quoted: 'bad: "(hidden 2)"', port: '5432' });
});

test('a name among data is no name of an object', () => {
  const secrets = new Secrets();
  secrets.learn(secret);
  expect(secrets.mask({ data: { name: VALUE } })).toEqual({ data: { name: '(hidden 1)' } });
});

test("a compressed revision says which objects took an input, and another Application's are left", () => {
  const step = { type: 'apply-component', properties: { component: 'db' }, inputs: [{ parameterKey: 'pin' }] };
  const data = gzipSync(JSON.stringify({ workflow: { steps: [{ subSteps: [step] }] } })).toString('base64');
  const metadata = (name: string) => ({
    name,
    namespace: 'default',
    labels: { 'app.oam.dev/name': name, 'app.oam.dev/namespace': 'default', 'app.oam.dev/component': 'db' },
  });
  const objects = ['shop', 'till'].map((name) => ({
    kind: 'ConfigMap',
    metadata: metadata(name),
    data: { pin: 1234 },
  }));
  const secrets = new Secrets();
  const spec = { compression: { type: 'gzip', data } };
  secrets.learn([objects, { kind: 'ApplicationRevision', metadata: metadata('shop'), spec }]);
  expect(secrets.mask(objects).map((object) => object.data.pin)).toEqual(['(hidden 1)', 1234]);
});
