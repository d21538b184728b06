import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseYaml } from '../../cli/cluster/requests.ts';
import { startCluster } from '../../cli/testing/index.ts';
import {
  allow,
  controllersHaveActed,
  converge,
  exportOf,
  keyOf,
  kubectlWith,
  namespaceOf,
  readWork,
  referencesTo,
  shop,
  WIDGET_CRD,
  WORKLOAD_CONTROLLERS,
  widgetOf,
  work,
  workOf,
} from './real-fixtures.ts';

let cluster, running;

beforeAll(async () => {
  cluster = await startCluster({ functions: [work], controllers: WORKLOAD_CONTROLLERS });
  await allow(cluster, {
    'apiextensions.k8s.io': ['customresourcedefinitions'],
    'example.com': ['widgets'],
    'rbac.authorization.k8s.io': ['roles'],
  });
  running = await cluster.run(work);
});
afterAll(() => cluster?.stop());

async function deliver(name, manifests) {
  await kubectlWith(cluster, 'create', [workOf(name, manifests)]);
  await converge(cluster, running, name);
}

async function expectQuiet(name) {
  // Managed fields are stamped in whole seconds, so a needless write would not show within the second of the last.
  const second = Math.floor(Date.now() / 1000);
  await expect.poll(() => Math.floor(Date.now() / 1000)).toBeGreaterThan(second);
  const { body } = await running.reconcile(keyOf(name));
  expect(body).toMatchObject({ outcome: 'done', writes: [] });
}

async function deliverAndExpectQuiet(namespace, manifests) {
  await deliver(namespace, manifests);
  await controllersHaveActed(cluster, namespace);
  // The server stores an unbound claim once more at its first update, though nothing in it changes.
  const writes = await converge(cluster, running, namespace);
  expect(writes.filter(({ kind }) => kind !== 'PersistentVolumeClaim')).toEqual([]);
  await expectQuiet(namespace);
}

test('manifests written by hand stay quiet, and a finished Job does not run again', async () => {
  await deliverAndExpectQuiet('plain', [...shop('plain'), namespaceOf('plain')]);
  const pods = () => cluster.kubectl('get', 'pods', '-n', 'plain', '-l', 'app=migrate', '-o', 'name');
  const pod = await pods();
  await cluster.kubectl(
    'patch',
    '-n',
    'plain',
    pod.trim(),
    '--subresource=status',
    '-p',
    '{"status":{"phase":"Succeeded"}}',
  );
  await cluster.kubectl('wait', '-n', 'plain', 'job/migrate', '--for=condition=Complete', '--timeout=60s');
  await expectQuiet('plain');
  expect(await pods()).toBe(pod);
});

describe('the output of kubectl get -o yaml', () => {
  const originals = shop('source');
  const moved = (object, namespace) => ({ ...object, metadata: { ...object.metadata, namespace } });

  beforeAll(async () => {
    const spec = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/data' } };
    const claimRef = { namespace: 'source', name: 'shop' };
    const volume = {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: 'disk' },
      spec: { ...spec, claimRef },
    };
    await kubectlWith(cluster, 'apply', [namespaceOf('source'), volume, ...originals]);
    await controllersHaveActed(cluster, 'source');
    await cluster.kubectl('wait', '-n', 'source', 'pvc/shop', '--for=jsonpath={.status.phase}=Bound', '--timeout=60s');
  });

  // The originals stay, so a copy that kept an address, a port or a selector would be refused.
  test('applies object by object, and stays quiet', async () => {
    const { items } = await exportOf(cluster, '-n', 'source', ...referencesTo(originals), '--show-managed-fields');
    const namespace = await exportOf(cluster, 'namespace/source');
    namespace.metadata.name = 'copy';
    await deliverAndExpectQuiet('copy', [namespace, ...items.map((item) => moved(item, 'copy'))]);

    const copies = await exportOf(cluster, '-n', 'copy', 'service/db', 'pvc/shop', 'networkpolicy/db');
    const [headless, claim, policy] = copies.items;
    expect(headless.spec.clusterIP).toBe('None');
    expect(claim.spec.volumeName).toBeUndefined();
    expect(policy.spec.ingress).toEqual(originals.at(-1).spec.ingress);

    // A rollout makes the controller move on from the revision that the export recorded.
    await cluster.kubectl('rollout', 'restart', '-n', 'copy', 'deployment/web', 'daemonset/logs');
    await controllersHaveActed(cluster, 'copy');
    const { body } = await running.reconcile(keyOf('copy'));
    expect(body.writes.map(({ kind }) => kind)).toEqual(['Work']);
    await expectQuiet('copy');
  });

  test('applies as one List, and stays quiet', async () => {
    const list = await exportOf(cluster, '-n', 'source', ...referencesTo(originals));
    const items = list.items.map((item) => moved(item, 'list'));
    await deliverAndExpectQuiet('list', [namespaceOf('list'), { ...list, items }]);
    expect((await exportOf(cluster, '-n', 'list', ...referencesTo(originals))).items).toHaveLength(originals.length);
  });

  test('adopts the very objects that it was made from, and changes no spec', async () => {
    const read = async () => (await exportOf(cluster, '-n', 'source', ...referencesTo(originals))).items;
    const essence = ({ metadata, spec, data }) => ({ uid: metadata.uid, spec, data });
    const before = await read();
    await deliver('source', before);
    await controllersHaveActed(cluster, 'source');
    await converge(cluster, running, 'source');
    await expectQuiet('source');
    expect((await read()).map(essence)).toEqual(before.map(essence));
  });
});

test('the output of helm template applies and stays quiet', async () => {
  const chart = parseYaml(readFileSync(new URL('real-chart.yaml', import.meta.url), 'utf8'));
  await deliver('chart', [namespaceOf('chart'), ...chart]);
  await controllersHaveActed(cluster, 'chart');
  await cluster.kubectl('wait', '-n', 'chart', 'secret/shop-token', '--for=jsonpath={.data.token}', '--timeout=60s');
  await expectQuiet('chart');
  expect((await exportOf(cluster, '-n', 'chart', 'secret/shop')).data).toEqual({ word: 'c2VzYW1l', optional: '' });
});

test('a CRD applies with its first object, which keeps every digit', async () => {
  const spec = { serial: 2n ** 53n + 1n, values: { off: null } };
  await deliver('crd', [widgetOf('default', { ...spec, colour: null, parts: [{ 'a.b/c': null }] }), WIDGET_CRD]);
  await expectQuiet('crd');
  expect((await exportOf(cluster, 'widget/first')).spec).toEqual({ ...spec, parts: [{}] });
});

test('a Work of 500 manifests converges, and its next pass writes nothing', async () => {
  const manifests = Array.from({ length: 500 }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `page-${index}`, namespace: 'large', labels: { book: 'large' } },
    data: { index: String(index) },
  }));
  await deliver('large', [...manifests, namespaceOf('large')]);
  await expectQuiet('large');
  expect((await readWork(cluster, 'large')).status.manifestConditions).toHaveLength(501);
  const names = await cluster.kubectl('get', 'configmaps', '-n', 'large', '-l', 'book', '-o', 'name');
  expect(names.trim().split('\n')).toHaveLength(500);
});
