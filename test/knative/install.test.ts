import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bundleProgram } from '../../cli/build/bundle.ts';
import { startChild } from '../../cli/cluster/index.ts';
import { request } from '../../cli/cluster/requests.ts';
import { Job, Service, ApiServerSource as Source, Trigger } from '../../cli/doctor/kinds.ts';
import { builtInFunctions } from '../../cli/functions.ts';
import { eventually, startCluster, startSink } from '../../cli/testing/index.ts';
import { karmadaOn, source as remedy } from '../remedy/fixtures.ts';
import { knativeCrds } from './crds.ts';
import { KNATIVE, kustomize, ofKind, overlay } from './kustomize.ts';

const namespace = 'zeroloop';
const hasRealCrds = Boolean(process.env.ZEROLOOP_TEST_CRDS);
let cluster, all;

/** The Trigger's and the source's CRDs let any field into `spec` and leave typos to a webhook, which is not here. */
function closed(crd) {
  for (const { schema } of crd.spec.versions) {
    delete schema.openAPIV3Schema.properties.spec['x-kubernetes-preserve-unknown-fields'];
  }
  return crd;
}

const withRelays = () =>
  overlay({
    resources: ['base'],
    components: builtInFunctions.map(
      ({ definition }) => `components/${definition.name}${definition.relayable ? '-relay' : ''}`,
    ),
  });

const apply = (folder) => cluster.kubectl('apply', '--validate=strict', '-k', folder);

beforeAll(async () => {
  [cluster, all] = await Promise.all([startCluster(), kustomize(KNATIVE)]);
  if (!hasRealCrds)
    console.warn("knative/ is not validated: set ZEROLOOP_TEST_CRDS to a folder that holds Knative's CRDs");
  await cluster.controlPlane.installCrds(hasRealCrds ? knativeCrds().map(closed) : knativeCrds());
  // KubeVela's own. Were it in the component, `kubectl delete -k` would take the cluster's definitions with it.
  await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'vela-system' } });
  await apply(KNATIVE);
});
afterAll(() => cluster?.stop());

describe.runIf(hasRealCrds)("strict validation against Knative's CRDs (needs ZEROLOOP_TEST_CRDS)", () => {
  test('passes', async () => {
    expect(await cluster.controlPlane.apply(all, { dryRun: true })).toHaveLength(all.length);
  });

  test('passes with relays', async () => {
    const relayed = await kustomize(withRelays());
    expect(await cluster.controlPlane.apply(relayed, { dryRun: true })).toHaveLength(relayed.length);
  });

  test.each(['Service', 'Trigger', 'Broker', 'ApiServerSource', 'PingSource'])('would catch a typo in a %s', (name) => {
    const [object] = ofKind(all, name);
    const misspelt = { ...object, spec: { ...object.spec, sinc: {} } };
    return expect(cluster.controlPlane.apply(misspelt, { dryRun: true })).rejects.toThrow(/spec\.sinc/);
  });
});

test('every container meets the restricted Pod Security Standard', async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await cluster.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'strict', labels } }]);
  const admit = (container, volumes) =>
    cluster.controlPlane.apply(
      {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: 'p', namespace: 'strict' },
        spec: { containers: [container], volumes },
      },
      { dryRun: true },
    );
  const relays = ofKind(await kustomize(withRelays()), 'Deployment').map(({ spec }) => spec.template.spec);
  for (const { containers, volumes } of relays) await admit(containers[0], volumes);
  for (const { spec } of [...ofKind(all, 'Service'), ...ofKind(all, 'Job')]) {
    // Knative fills in the probes' port.
    const container = { ...spec.template.spec.containers[0], readinessProbe: undefined, livenessProbe: undefined };
    await admit(container);
    await expect(admit({ ...container, securityContext: undefined })).rejects.toThrow(/PodSecurity/);
  }
});

test('the source may get, list and watch its kinds in every namespace, and no more', async () => {
  const [{ spec }] = ofKind(all, 'ApiServerSource');
  const user = `system:serviceaccount:${namespace}:${spec.serviceAccountName}`;
  const may = async (verb, { apiVersion, plural }) => {
    const resourceAttributes = { verb, group: apiVersion.split('/').at(-2) ?? '', resource: plural };
    const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
    return (await request(cluster.connection, 'POST', path, { spec: { user, resourceAttributes } })).status.allowed;
  };
  for (const { definition } of builtInFunctions) {
    for (const watched of [definition.for, ...(definition.watches ?? []).map(({ kind }) => kind)]) {
      for (const verb of ['get', 'list', 'watch']) await eventually(() => may(verb, watched));
      for (const verb of ['create', 'update', 'patch', 'delete']) expect(await may(verb, watched)).toBe(false);
    }
  }
  expect(await may('list', { apiVersion: 'v1', plural: 'secrets' })).toBe(false);
});

test('a second apply keeps the Jobs, and one with a new image adds new ones beside them', async () => {
  const jobs = async () => (await cluster.api.list(Job)).map(({ metadata }) => metadata.uid);
  const first = await jobs();
  expect(first).toHaveLength(builtInFunctions.length);
  await apply(KNATIVE);
  expect(await jobs()).toEqual(first);

  await apply(overlay({ images: [{ name: 'zeroloop', newTag: 'v2' }] }));
  expect(await jobs()).toHaveLength(2 * first.length);
  expect(await jobs()).toEqual(expect.arrayContaining(first));
});

describe('the sweep after an install', () => {
  const awaited = [
    [Service, 'remedy'],
    [Trigger, 'remedy'],
    [Source, 'zeroloop'],
  ];
  let bundle, pod, kubeconfig;

  beforeAll(async () => {
    bundle = join(cluster.controlPlane.folder, 'install-sweep.js');
    await bundleProgram(fileURLToPath(new URL('../../cli/manifests/install-sweep.ts', import.meta.url)), bundle);
    pod = ofKind(all, 'Job').find(({ metadata }) => metadata.name.startsWith('remedy-')).spec.template.spec;
    kubeconfig = await cluster.controlPlane.kubeconfigFor({ name: pod.serviceAccountName, namespace });
  });

  /** As its Job runs it, but aimed at `url`. */
  function start(url, ...more) {
    const args = pod.containers[0].args.map((arg) => (arg.startsWith('--url=') ? `--url=${url}` : arg));
    const child = startChild(process.execPath, [bundle, ...args, ...more], { env: { KUBECONFIG: kubeconfig } });
    onTestFinished(() => child.stop());
    return { ...child, says: (text) => eventually(() => expect(child.tail()).toContain(text)) };
  }

  async function setReady([kind, name], status, generationsBehind = 0) {
    const object = await cluster.api.get(kind, { name, namespace });
    const observedGeneration = object.metadata.generation - generationsBehind;
    await cluster.api.patchStatus(kind, object, { observedGeneration, conditions: [{ type: 'Ready', status }] });
  }

  async function sinkAnswering(status) {
    const sink = Object.assign(await startSink(), { status });
    onTestFinished(sink.stop);
    return sink;
  }

  test('waits for the new revision, the Trigger and the source, then retries until it is answered', async () => {
    const sink = await sinkAnswering(404);
    await setReady(awaited[0], 'True', 1);
    const job = start(sink.url);
    for (const [kind, name] of awaited) {
      await job.says(`waiting: ${kind.kind} ${name} is not Ready`);
      expect(job.tail()).not.toContain('trying again');
      await setReady([kind, name], 'True');
    }
    await job.says('answered 404');
    sink.status = 204;
    expect(await job.exited).toBe(0);
    expect(sink.events.map(({ type }) => type)).toEqual(['dev.zeroloop.sweep']);
  });

  test('reconciles what was there before, even if the source never becomes Ready', async () => {
    await Promise.all(awaited.map((object) => setReady(object, object[0] === Source ? 'False' : 'True')));
    const fn = await cluster.run(remedy);
    const karmada = karmadaOn(cluster);
    await karmada.addCluster('member1', { remedyActions: ['Stale'] });
    const job = start(fn.url, '--wait=500ms');
    expect(await job.exited).toBe(0);
    expect(job.tail()).toContain('sweeping although');
    expect(await karmada.actionsOf('member1')).toBeUndefined();
  });

  test('does not wait for a source that the install leaves out', async () => {
    await Promise.all(awaited.map((object) => setReady(object, 'True')));
    await cluster.api.delete(Source, await cluster.api.get(Source, { name: 'zeroloop', namespace }));
    onTestFinished(() => cluster.apply(ofKind(all, 'ApiServerSource')));
    const job = start((await sinkAnswering(204)).url, '--wait=1h');
    expect(await job.exited).toBe(0);
  });

  test("of a relayed function does not wait for the other functions' source", async () => {
    await Promise.all(awaited.map((object) => setReady(object, object[0] === Source ? 'False' : 'True')));
    const job = start((await sinkAnswering(204)).url, '--wait=1h', '--relayed');
    expect(await job.exited).toBe(0);
  });

  test.each(['--url=remedy', '--wait=soon', '--function='])('refuses %s by name', async (argument) => {
    const job = start((await sinkAnswering(204)).url, argument);
    expect(await job.exited).toBe(1);
    expect(job.tail()).toContain(`${argument.split('=')[0]} must`);
  });
});
