import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startChild } from '../../cli/cluster/index.ts';
import { eventually, startCluster } from '../../cli/testing/index.ts';
import { specHash } from '../../functions/work/manifest/hash.ts';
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

const HASH = 'multicluster.x-k8s.io/spec-hash';
const program = process.env.ZEROLOOP_TEST_GO_WORK;
if (!program) console.warn("takeover is not tried: set ZEROLOOP_TEST_GO_WORK to the Work API's Go controller");

describe.runIf(program)('after the Go controller (needs ZEROLOOP_TEST_GO_WORK)', () => {
  const values = { '😀': 1e21, '\uff5e': 1e-7, huge: 2n ** 63n, half: 0.5, empty: [null, {}, []] };
  const manifests = [...shop('shop'), widgetOf('shop', { serial: 2n ** 53n + 1n, values })];
  let cluster, go, running, before;

  const read = async () => (await exportOf(cluster, '-n', 'shop', ...referencesTo(manifests))).items;
  const children = () =>
    cluster.kubectl(
      'get',
      '-n',
      'shop',
      'pods,replicasets,controllerrevisions',
      '-o',
      'jsonpath={.items[*].metadata.uid}',
    );

  const changeConfigMap = (change) => {
    const patch = [{ ...change, path: '/spec/workload/manifests/1/data/gone' }];
    return cluster.kubectl('patch', 'work/shop', '--type=json', '-p', JSON.stringify(patch));
  };

  beforeAll(async () => {
    cluster = await startCluster({ functions: [work], controllers: WORKLOAD_CONTROLLERS });
    await cluster.controlPlane.installCrds([{ ...WIDGET_CRD, status: undefined }]);
    await allow(cluster, { 'example.com': ['widgets'] });
    await kubectlWith(cluster, 'create', [namespaceOf('shop'), workOf('shop', manifests)]);
    // Without metrics it listens on no port.
    const flags = ['--metrics-addr=0', '--work-namespace=default', `--hub-kubeconfig=${cluster.kubeconfig}`];
    go = startChild(program, flags, { env: { KUBECONFIG: cluster.kubeconfig } });
    await eventually(async () =>
      expect((await readWork(cluster, 'shop')).status?.manifestConditions).toHaveLength(manifests.length),
    );
    await controllersHaveActed(cluster, 'shop');
    // Its later passes replace whole objects, which leaves other managed fields than a create does.
    await changeConfigMap({ op: 'replace', value: 'y' });
    await eventually(async () => (await readWork(cluster, 'shop')).status.conditions[0].observedGeneration === 2);
    await go.stop('SIGKILL');
    await controllersHaveActed(cluster, 'shop');
    before = await read();
    running = await cluster.run(work);
  });
  afterAll(async () => {
    await go?.stop('SIGKILL');
    await cluster?.stop();
  });

  test('the hashes agree', async () => {
    const stored = (await readWork(cluster, 'shop')).spec.workload.manifests;
    expect(before.map(({ metadata }) => metadata.annotations[HASH])).toEqual(stored.map(specHash));
  });

  test('its objects are taken over, and none is made or run again', async () => {
    const essence = ({ metadata, spec, data }) => ({ uid: metadata.uid, hash: metadata.annotations[HASH], spec, data });
    const childrenBefore = await children();
    await converge(cluster, running, 'shop');
    await controllersHaveActed(cluster, 'shop');

    const after = await read();
    expect(after.map(essence)).toEqual(before.map(essence));
    expect(await children()).toBe(childrenBefore);
    for (const { metadata } of after) {
      expect(metadata.ownerReferences).toMatchObject([{ kind: 'AppliedWork' }]);
      expect(metadata.annotations).not.toHaveProperty(['zeroloop.dev/preexisting']);
    }
    expect((await running.reconcile(keyOf('shop'))).body).toMatchObject({ outcome: 'done', writes: [] });
  });

  test('a field that it wrote goes when the manifest drops it', async () => {
    await changeConfigMap({ op: 'remove' });
    await converge(cluster, running, 'shop');
    expect(Object.keys((await exportOf(cluster, '-n', 'shop', 'configmap/shop')).data)).toEqual(['9', '10']);
  });
});
