// The install of knative/, and the events that reach its functions.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { eventually } from '../../cli/cluster/eventually.ts';
import { startChild } from '../../cli/cluster/index.ts';
import { builtInFunctions } from '../../cli/functions.ts';
import { applyExamples } from '../../cli/sandbox/examples.ts';
import { alarmSchedule } from '../../shared/runtime/alarm-format.ts';
import { KNATIVE } from './admission.ts';
import { runService } from './pods.ts';
import { watchAsSandbox } from './sandbox.ts';
import { INGRESS, NAMES, runNewDeployments } from './world.ts';

export const PING_SOURCES = '/apis/sources.knative.dev/v1/namespaces/zeroloop/pingsources';
export const PLANS = '/apis/kubeeye.kubesphere.io/v1alpha2/inspectplans';
const INSTALL_SWEEP = fileURLToPath(new URL('../../cli/manifests/install-sweep.ts', import.meta.url));
const EARLIER_WORK = {
  apiVersion: 'multicluster.x-k8s.io/v1alpha1',
  kind: 'Work',
  metadata: { name: 'earlier', namespace: 'default' },
  spec: {
    workload: {
      manifests: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'earlier', namespace: 'default' } }],
    },
  },
};

export const runsOf = ({ runs }, name) => runs.filter(({ object }) => object?.name === name);

/** The event that caused a run, as it entered the Broker. */
export function causeOf({ network }, { eventId }) {
  return network.messages.find(({ host, headers }) => host === INGRESS && headers['ce-id'] === eventId);
}

export async function installs(world) {
  await world.plane.apply(EARLIER_WORK);
  await world.kubectl(['apply', '--server-side', '-k', KNATIVE]);
  await Promise.all(builtInFunctions.map((source) => runService(world, source)));
}

export async function sweepsFirst(world) {
  const lists = [
    PING_SOURCES,
    '/apis/sources.knative.dev/v1/apiserversources',
    '/apis/eventing.knative.dev/v1/brokers',
    '/apis/eventing.knative.dev/v1/triggers',
  ];
  await eventually(async () => {
    await runNewDeployments(world);
    for (const { kind, metadata, status } of (await Promise.all(lists.map(world.get))).flatMap(({ items }) => items)) {
      const ready = status?.conditions?.find(({ type }) => type === 'Ready');
      assert.equal(ready?.status, 'True', `${kind} ${metadata.name}: ${JSON.stringify(status?.conditions)}`);
    }
  }, 120_000);
  const { items: jobs } = await world.get('/apis/batch/v1/namespaces/zeroloop/jobs');
  assert.equal(jobs.length, NAMES.length);
  await Promise.all(jobs.map((job) => runJob(world, job)));
  await eventually(() => world.get('/api/v1/namespaces/default/configmaps/earlier'));
}

async function runJob({ plane }, { spec }) {
  const { serviceAccountName: name, containers } = spec.template.spec;
  const env = { KUBECONFIG: await plane.kubeconfigFor({ name, namespace: 'zeroloop' }) };
  const args = ['--import', 'tsx', INSTALL_SWEEP, ...containers[0].args];
  const job = startChild(process.execPath, args, { env });
  await eventually(() => assert.ok(!job.isRunning(), job.tail()), 120_000);
  if ((await job.exited) !== 0) throw job.failure();
}

export async function converges(world) {
  world.sandboxEvents = await watchAsSandbox(world);
  const subjects = await applyExamples(world.plane, builtInFunctions);
  const count = async (path) => (await world.get(path)).items.length;
  await eventually(async () => {
    for (const { object } of subjects) {
      const runs = runsOf(world, object.name);
      const types = runs.map((run) => causeOf(world, run)?.headers['ce-type']);
      assert.ok(types.includes('dev.knative.apiserver.ref.add'), `${object.name} was not announced`);
      assert.match(runs.at(-1).outcome, /^(done|waiting)$/);
    }
    await world.get('/apis/batch/v1/namespaces/default/cronjobs/report-job');
    await world.get('/apis/apps/v1/namespaces/default/deployments/greeter');
    assert.ok((await count('/apis/litmuschaos.io/v1alpha1/chaosengines')) > 0);
    assert.ok((await count('/apis/kubeeye.kubesphere.io/v1alpha2/inspecttasks')) > 0);
    const { status } = await world.get('/apis/cluster.karmada.io/v1alpha1/clusters/member1');
    assert.deepEqual(status.remedyActions, ['TrafficControl']);
  });
  // It writes every 15 seconds, so it would never be quiet.
  await world.delete(`${PLANS}/heartbeat`);
  world.subjects = subjects.filter(({ object }) => object.name !== 'heartbeat');
  assert.deepEqual([...new Set(world.subjects.map((subject) => subject.function))], NAMES);
  await quiet(world);
  return `${subjects.length} objects in ${world.runs.length} runs`;
}

export async function sweeps(world) {
  const before = world.runs.length;
  const schedule = alarmSchedule(new Date(Date.now() + 10_000));
  const reschedule = (spec) => Promise.all(NAMES.map((name) => world.patch(`${PING_SOURCES}/${name}-sweep`, { spec })));
  await reschedule({ schedule });
  await eventually(() => {
    const runs = world.runs.slice(before);
    for (const name of NAMES) {
      const isSweep = (run) =>
        run.function === name && causeOf(world, run)?.headers['ce-source'].endsWith(`/${name}-sweep`);
      assert.equal(runs.find(isSweep)?.outcome, 'fanned-out', `the sweep of ${name}`);
    }
    // Remedy's sweep passes over only the Clusters that differ.
    for (const { function: name, object } of world.subjects.filter((subject) => subject.function !== 'remedy')) {
      const isFannedOut = (run) =>
        run.object?.name === object.name && causeOf(world, run)?.headers['ce-function'] === name;
      assert.deepEqual(runs.find(isFannedOut)?.writes, [], `the pass over ${object.name}`);
    }
  }, 90_000);
  await reschedule({ schedule: '0 0 1 1 *' });
}

/** Waits until no event has moved for two seconds, which is longer than a Trigger's first wait. */
export function quiet({ network }) {
  return eventually(() => assert.ok(Date.now() - network.messages.at(-1).at > 2000, 'events have not died out'));
}
