import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findPrograms, realCrds } from '../../cli/cluster/index.ts';
import { builtInFunctions } from '../../cli/functions.ts';
import { deploymentFor } from '../../cli/kit/index.ts';
import { startCluster, startSink } from '../../cli/testing/index.ts';
import { documented } from './documented.ts';
import { ROOT, run, zeroloop } from './support.ts';

const sourceOf = (name) => builtInFunctions.find(({ definition }) => definition.name === name);
const SERVING = 'serving.knative.dev/v1';
const ACTIVATOR = '/api/v1/namespaces/knative-serving/services/activator-service:http/proxy/';
// An API server proxies to no address in 127.0.0.0/8.
const podIp = Object.values(networkInterfaces())
  .flat()
  .find(({ internal, family, address }) => internal && family === 'IPv4' && !address.startsWith('127.'))?.address;
let cluster, fn, sink;

const cli = (line) =>
  zeroloop(Array.isArray(line) ? line : line.split(' '), { env: { KUBECONFIG: cluster.kubeconfig } });
const setStatus = (what, status, namespace = 'zeroloop') =>
  cluster.kubectl(
    'patch',
    '-n',
    namespace,
    what,
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status }),
  );

function standIn([group, kind]) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}.knative.dev` },
    spec: { group: `${group}.knative.dev`, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

async function install(line) {
  const { stdout, stderr, code } = await cli(`manifests ${line}`);
  expect(code, stderr).toBe(0);
  const file = join(cluster.controlPlane.folder, 'install.yaml');
  writeFileSync(file, stdout);
  return cluster.kubectl('apply', '--validate=strict', '-f', file);
}

/** What Knative would report. */
async function makeReady(name, actualReplicas) {
  const revisionName = `${name}-00002`;
  const labels = { 'app.kubernetes.io/part-of': 'zeroloop', 'serving.knative.dev/service': name };
  await cluster.apply({
    apiVersion: SERVING,
    kind: 'Revision',
    metadata: { name: revisionName, namespace: 'zeroloop', labels },
  });
  await setStatus(`revision/${revisionName}`, { actualReplicas });
  const conditions = [{ type: 'Ready', status: 'True' }];
  await setStatus(`services.serving.knative.dev/${name}`, { conditions, traffic: [{ revisionName, percent: 100 }] });
}

beforeAll(async () => {
  cluster = await startCluster({ functions: ['inspect-plan', 'chaos-schedule'].map(sourceOf) });
  await cluster.kubectl(
    'apply',
    '-f',
    join(ROOT, 'examples/inspect-plan'),
    '-f',
    join(ROOT, 'examples/chaos-schedule'),
  );
  sink = await startSink();
  fn = await cluster.run(sourceOf('inspect-plan'), { env: { K_SINK: sink.url } });
});
afterAll(() => Promise.all([cluster?.stop(), sink?.stop()]));

describe('with --url', () => {
  test('send prints the outcome and the writes', async () => {
    const { code, stdout } = await cli(`send InspectPlans/nightly --url ${fn.url}`);
    expect(stdout).toMatch(/^inspectplan\/nightly: waiting until \d{4}.*\(in \d+[smh]\)/);
    expect(stdout).toMatch(/^ {2}create inspecttask\/nightly/m);
    expect(code).toBe(0);
  });

  test("the docs' commands work, and so does the curl line", async () => {
    const ran = [];
    for (const line of documented('docs/commands/operating.md', { URL: `${fn.url}/it's?a[]=1&b=$c` }))
      ran.push(await cli(line));
    expect(ran.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
    const [status, , sweep, printed] = ran;
    expect(status.stdout).toMatch(/^inspect-plan +not-installed +3 +1 +in \d+[smh] +inspectplan\/nightly$/m);
    expect(JSON.parse(sweep.stdout)).toMatchObject({ outcome: 'fanned-out', count: 3 });
    const { stdout } = await run('sh', ['-c', printed.stdout], { env: { no_proxy: '*' } });
    expect(JSON.parse(stdout)).toMatchObject({ outcome: 'waiting', object: { name: 'nightly' } });
  });

  test('exit codes follow the result', async () => {
    const gone = await cli(`send inspectplan/absent --url ${fn.url}`);
    expect(gone).toMatchObject({ code: 1, stdout: expect.stringContaining('gone') });
    const other = await cli(`sweep remedy --url ${fn.url}`);
    expect(other).toMatchObject({ code: 1, stdout: expect.stringContaining('ignored') });
    expect(await cli(`sweep remedy --url ${sink.url}`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('accepted'),
    });
    expect(sink.events.at(-1)).toMatchObject({ type: 'dev.zeroloop.sweep', extensions: { function: 'remedy' } });
    sink.status = 503;
    onTestFinished(() => void Object.assign(sink, { status: 202 }));
    const failed = await cli(`sweep inspect-plan --url ${fn.url}`);
    expect(failed).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(/the answer was 503: \w/) });
    expect(await cli('sweep remedy --url nowhere')).toMatchObject({ code: 2 });
  });

  test('silence ends at --timeout', async () => {
    const silent = createServer(() => {}).listen(0, '127.0.0.1');
    onTestFinished(() => silent.close().closeAllConnections());
    await once(silent, 'listening');
    const ran = await cli(`sweep remedy --timeout 100ms --url http://127.0.0.1:${silent.address().port}`);
    expect(ran).toMatchObject({ code: 1, stderr: expect.stringContaining('no answer within 100ms') });
  });
});

test('without Knative, send says that nothing is installed', async () => {
  expect(await cli('send inspectplan/nightly')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not installed'),
  });
});

describe('once installed', () => {
  const FLAGS =
    'inspect-plan chaos-schedule work --relay --selector inspect-plan:!skip --watch-namespaces chaos-schedule:shop';
  beforeAll(async () => {
    const kinds = [
      ['serving', 'Service'],
      ['eventing', 'Trigger'],
      ['eventing', 'Broker'],
      ['sources', 'ApiServerSource'],
    ].map(standIn);
    const crds = process.env.ZEROLOOP_TEST_CRDS ? realCrds(kinds.map(({ metadata }) => metadata.name)) : kinds;
    await cluster.controlPlane.installCrds([...crds, standIn(['serving', 'Revision'])]);
    await install(`${FLAGS} --image example.com/zeroloop:v1`);
    await Promise.all([makeReady('inspect-plan', 0), makeReady('chaos-schedule', 2)]);
  });

  test('a new image applies over the old, and sweeps again', async () => {
    const changes = (await install(`${FLAGS} --image example.com/zeroloop:v2`)).split('\n');
    expect(changes.filter((line) => /^job.* created$/.test(line))).toHaveLength(3);
    expect(changes).toContain('service.serving.knative.dev/work configured');
  });

  test("a command gets the function's settings, but never takes the wrong cluster for its own", async () => {
    const flags = { kubeconfig: cluster.kubeconfig };
    await expect(deploymentFor(sourceOf('work'), flags)).rejects.toThrow(
      'the Secret work-objects, which does not exist',
    );
    const metadata = { name: 'work-objects', namespace: 'zeroloop' };
    await cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { namespaces: 'edge' } });
    await expect(deploymentFor(sourceOf('work'), flags)).rejects.toThrow('give yours with --objects-kubeconfig');
    const deployment = await deploymentFor(sourceOf('work'), { ...flags, objectsKubeconfig: cluster.kubeconfig });
    expect(deployment).toMatchObject({ config: { namespaces: ['edge'] }, alarms: { namespace: 'zeroloop' } });
  });

  test('status shows who is awake, the objects in scope, and what is wrong', async () => {
    await cluster.kubectl('label', 'inspectplan/heartbeat', 'skip=yes');
    const { code, stdout, stderr } = await cli('status');
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => line.split(/ {2,}/)),
    ).toEqual([
      ['FUNCTION', 'STATE', 'OBJECTS', 'ALARMS', 'NEXT ALARM', 'FOR'],
      ['chaos-schedule', 'awake', '0', '0', '-', '-'],
      ['inspect-plan', 'asleep', '2', '1', expect.stringMatching(/^in /), 'inspectplan/nightly'],
      ['work', 'not-ready', '?', '0', '-', '-'],
    ]);
    expect(stderr).toMatch(/work: Knative has not set it up\nwork: .*--objects-kubeconfig/);
    expect(code).toBe(1);
    const one = await cli('status chaos-schedule -o json');
    expect([one.code, JSON.parse(one.stdout)]).toMatchObject([0, { functions: [{ state: 'awake', pods: 2 }] }]);
    expect(await cli('status wrok')).toMatchObject({ code: 2, stderr: expect.stringContaining('did you mean work?') });
  });

  test("send asks the API server for the activator, and names the function's revision", async () => {
    expect((await cli('sweep work')).stderr).toContain('no revision that is ready');
    expect(await cli('sweep inspect-plan')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--serving-namespace'),
    });
    const { stdout, stderr } = await cli('send inspectplan/nightly --print');
    expect(stderr).toContain('kubectl proxy');
    expect(stdout).toContain(ACTIVATOR);
    expect(stdout).toContain(
      "-H 'knative-serving-namespace: zeroloop' -H 'knative-serving-revision: inspect-plan-00002'",
    );
  });

  // For instance under `unshare -rn`, after `ip link set lo up && ip address add 10.244.0.5/32 dev lo`.
  test.runIf(podIp)('the event reaches the function (needs a further address on the loopback interface)', async () => {
    const activator = createServer((incoming, answer) => {
      const { headers, method } = incoming;
      const revision = `${headers['knative-serving-namespace']}/${headers['knative-serving-revision']}`;
      if (revision !== 'zeroloop/inspect-plan-00002') return answer.writeHead(404).end();
      incoming.pipe(
        request(fn.url, { method, headers }, (got) => got.pipe(answer.writeHead(got.statusCode, got.headers))),
      );
    }).listen(0, podIp);
    onTestFinished(() => activator.close().closeAllConnections());
    await once(activator, 'listening');
    const pod = { name: 'activator', namespace: 'knative-serving' };
    const core = (kind, metadata, rest) => cluster.apply({ apiVersion: 'v1', kind, metadata, ...rest });
    await core('Namespace', { name: pod.namespace });
    await core('Pod', pod, { spec: { containers: [{ name: 'activator', image: 'none' }] } });
    await setStatus('pod/activator', { podIP: podIp, podIPs: [{ ip: podIp }] }, pod.namespace);
    const addresses = [{ ip: podIp, targetRef: { kind: 'Pod', ...pod } }];
    for (const metadata of [
      { ...pod, name: 'activator-service' },
      { name: 'inspect-plan-00002', namespace: 'zeroloop' },
    ]) {
      await core('Service', metadata, { spec: { ports: [{ name: 'http', port: 80 }] } });
      await core('Endpoints', metadata, {
        subsets: [{ addresses, ports: [{ name: 'http', port: activator.address().port }] }],
      });
    }

    expect(await cli('send inspectplan/nightly')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('waiting until'),
    });
    const { kubectl } = await findPrograms(['kubectl']);
    const proxy = spawn(kubectl, ['proxy', '--address=127.0.0.1', '--port=0', `--kubeconfig=${cluster.kubeconfig}`]);
    onTestFinished(() => void proxy.kill());
    const [address] = /127\.0\.0\.1:\d+/.exec(String(await once(proxy.stdout, 'data')));
    const line = (await cli('send inspectplan/nightly --print')).stdout.replace('127.0.0.1:8001', address);
    expect((await run('sh', ['-c', line], { env: { no_proxy: '*' } })).stdout).toContain('"outcome":"waiting"');
    // Why the revision's own Service is not the way.
    const path = '/api/v1/namespaces/zeroloop/services/inspect-plan-00002:http/proxy/';
    expect((await cluster.connection.send({ method: 'POST', path })).body).toContain('no endpoints available');
  });
});
