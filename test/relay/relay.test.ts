import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { crdsOf } from '../../cli/cluster/index.ts';
import { findFunction } from '../../cli/find-function.ts';
import { launchBundle } from '../../cli/sandbox/launch.ts';
import { serveOnLoopback } from '../../cli/sandbox/loopback.ts';
import { eventually, startCluster, startSink } from '../../cli/testing/index.ts';
import { Remedy } from '../../functions/remedy/kinds.ts';
import { defineKind } from '../../shared/index.ts';
import { ALWAYS, dns, karmadaOn, source as remedy, WHEN_DNS_FAILS } from '../remedy/fixtures.ts';
import { buildRelay, installRemoteRbac, startLink } from './support.ts';

const SWEEP = 'dev.zeroloop.sweep';
/** `remote` holds the objects, and grants only the rights of remote-rbac.yaml. Knative runs at `home`. */
let remote, home, karmada, bundle, account;

beforeAll(async () => {
  [remote, home] = await Promise.all([startCluster(), startCluster()]);
  await remote.controlPlane.installCrds(crdsOf([remedy]));
  [bundle, account] = await Promise.all([
    buildRelay(home.controlPlane.folder),
    installRemoteRbac(remote, 'remedy', 'zeroloop'),
  ]);
  karmada = karmadaOn(remote);
});
afterAll(() => Promise.all([remote?.stop(), home?.stop()]));
beforeEach(() => karmada.clear());

async function startRelay(sink, { name = 'remedy', as = account, server, env, kubeconfig } = {}) {
  const logs = [];
  kubeconfig ??= await remote.controlPlane.kubeconfigFor(as, { server });
  const args = [bundle, name, '--kubeconfig', kubeconfig];
  const { url, stop } = await launchBundle(args, { K_SINK: sink, ...env }, (line) => logs.push(JSON.parse(line)));
  onTestFinished(() => stop('SIGKILL'));
  const health = async (route) => (await fetch(`${url}/health/${route}`)).status;
  const says = (pattern) => eventually(() => expect(JSON.stringify(logs)).toMatch(pattern));
  const swept = (plural) => says(new RegExp(`asked for a sweep","reason":"[^"]*listed ${plural}`));
  const ready = () => eventually(async () => (await health('readiness')) === 200);
  return {
    logs,
    stop,
    health,
    says,
    swept,
    ready,
    settled: () => Promise.all([ready(), swept('clusters'), swept('remedies')]),
  };
}

async function knativeWith(source, as, env) {
  const objects = await remote.controlPlane.kubeconfigFor(as);
  const knative = await home.dispatch([source], {
    sweeps: false,
    env: { ZEROLOOP_OBJECTS_KUBECONFIG: objects, ...env },
  });
  onTestFinished(knative.stop);
  return knative;
}

async function openSink() {
  const sink = await startSink();
  onTestFinished(sink.stop);
  const names = () => sink.events.flatMap(({ data }) => data?.name ?? []);
  return Object.assign(sink, { names, got: (name) => eventually(() => expect(names()).toContain(name)) });
}

/** Keeps back its answers about the object named `slow`, until `release`. */
async function openSlowSink() {
  const names = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const server = await serveOnLoopback(async ({ headers }, response) => {
    if (headers['ce-name']) names.push(headers['ce-name']);
    if (headers['ce-name'] === 'slow') await released;
    response.writeHead(202).end();
  });
  onTestFinished(server.close);
  return { url: server.url, names, release };
}

const actionsBecome = (actions) => eventually(async () => expect(await karmada.actionsOf('member1')).toEqual(actions));

describe('remedy, with no other sweeps', () => {
  test('catches up at the start, and then follows each change', async () => {
    await karmada.addCluster('member1', { ...dns('False'), remedyActions: ['Stale'] });
    const knative = await knativeWith(remedy, account);
    const relay = await startRelay(knative.brokerUrl);
    await actionsBecome(undefined);
    await relay.settled();
    await knative.settled();
    const linesBefore = relay.logs.length;

    const rule = await karmada.addRemedy('r', WHEN_DNS_FAILS);
    await actionsBecome(['TrafficControl']);
    await karmada.setStatus('member1', dns('True'));
    await actionsBecome(undefined);
    await karmada.setStatus('member1', dns('False'));
    await actionsBecome(['TrafficControl']);
    await remote.api.delete(Remedy, rule);
    await actionsBecome(undefined);
    expect(relay.logs.slice(linesBefore)).toEqual([]);
  });

  test('catches up when the relay has to list again', async () => {
    await karmada.addCluster('member1');
    const [knative, proxy] = await Promise.all([knativeWith(remedy, account), remote.proxy()]);
    await (await startRelay(knative.brokerUrl, { server: proxy.url })).settled();
    await knative.settled();

    proxy.fail(({ path, query }) => path.endsWith('/remedies') && Boolean(query.watch), 410);
    const list = proxy.hold({ path: '/remedies' });
    proxy.disconnect();
    await list.reached;
    await karmada.addRemedy('unannounced', ALWAYS);
    list.release();
    await actionsBecome(['TrafficControl']);
    expect(knative.runs.filter(({ trigger }) => trigger.endsWith('.add'))).toEqual([]);
  });
});

test("events are an ApiServerSource's, addressed to the instance", async () => {
  const sink = await openSink();
  await (await startRelay(sink.url, { env: { ZEROLOOP_INSTANCE: 'east' } })).settled();
  await karmada.addRemedy('r', ALWAYS);
  await sink.got('r');
  const apiVersion = 'remedy.karmada.io/v1alpha1';
  expect(sink.events[0]).toMatchObject({ type: SWEEP, extensions: { function: 'east' } });
  expect(sink.events.at(-1)).toMatchObject({
    type: 'dev.knative.apiserver.ref.add',
    source: remote.controlPlane.server,
    extensions: { function: 'east', apiversion: apiVersion, kind: 'Remedy', name: 'r' },
  });
  expect(sink.events.at(-1).data).toEqual({ apiVersion, kind: 'Remedy', name: 'r' });
});

test('the kubeconfig in docs/relay.md works as written', async () => {
  const { folder, server, authority } = remote.controlPlane;
  const page = readFileSync(new URL('../../docs/relay.md', import.meta.url), 'utf8');
  const files = {
    'documented.config': /^current-context:[^`]+/m.exec(page)[0].replace('https://SERVER', server),
    token: await remote.kubectl('-n', 'zeroloop', 'create', 'token', 'remedy', '--duration', '2160h'),
    'ca.crt': authority.cert,
  };
  const mount = mkdtempSync(join(folder, 'secret-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(mount, name), text);
  const relay = await startRelay((await openSink()).url, { kubeconfig: join(mount, 'documented.config') });
  await relay.settled();
  expect(relay.logs.filter(({ level }) => level !== 'info')).toEqual([]);
});

test('a watch that goes silent is replaced, and misses nothing', async () => {
  const [sink, link] = await Promise.all([openSink(), startLink(remote.controlPlane.server)]);
  const relay = await startRelay(sink.url, { server: link.url, env: { ZEROLOOP_RELAY_SILENCE: '3s' } });
  await relay.settled();
  link.goSilent();
  await karmada.addRemedy('meanwhile', ALWAYS);
  await relay.says(/cannot watch remedies.*silent for 3000 ms/);
  await sink.got('meanwhile');
});

test('a slow delivery holds up no other object, its own changes become one event, and SIGTERM sends that', async () => {
  const sink = await openSlowSink();
  const relay = await startRelay(sink.url);
  await relay.settled();
  await karmada.addCluster('slow');
  for (const status of ['True', 'False', 'Unknown']) await karmada.setStatus('slow', dns(status));
  await karmada.addCluster('quick');
  await eventually(() => sink.names.includes('quick'));
  expect(sink.names.filter((name) => name === 'slow')).toHaveLength(1);

  const exited = relay.stop();
  sink.release();
  expect(await exited).toBe(0);
  expect(sink.names.filter((name) => name === 'slow')).toHaveLength(2);
});

test('a sweep is retried until it is taken, and one follows an event that was given up on', async () => {
  const sink = Object.assign(await openSink(), { status: 404 });
  const relay = await startRelay(sink.url);
  await relay.says(/did not take a sweep.*answered 404/);
  sink.status = 202;
  await relay.settled();

  sink.status = 400;
  await karmada.addRemedy('refused', ALWAYS);
  await relay.says(/gave up on an event.*remedies\/refused/);
  sink.events.length = 0;
  sink.status = 202;
  await eventually(() => expect(sink.events.map(({ type }) => type)).toEqual([SWEEP]));
});

test.each([
  [403, /cannot watch clusters of cluster.karmada.io\/v1alpha1: the test proxy answered 403/],
  [404, /cannot watch clusters of cluster.karmada.io\/v1alpha1: the cluster does not serve this kind/],
])('a %i for one kind is logged and retried, while the other goes on', async (status, complaint) => {
  const [sink, proxy] = await Promise.all([openSink(), remote.proxy()]);
  proxy.fail({ path: '/clusters' }, status, { times: Infinity });
  const relay = await startRelay(sink.url, { server: proxy.url });
  await Promise.all([relay.says(complaint), relay.swept('remedies')]);
  await karmada.addRemedy('r', ALWAYS);
  await sink.got('r');
  expect([await relay.health('liveness'), await relay.health('readiness')]).toEqual([200, 503]);
  proxy.reset();
  await relay.settled();
});

test('work pulls from a hub on which it has rights to one namespace', async () => {
  const work = await findFunction('work');
  const ConfigMap = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });
  const key = { name: 'pulled', namespace: 'default' };
  const { apiVersion, kind } = work.definition.for;
  const workWith = (colour) => ({
    apiVersion,
    kind,
    metadata: { name: 'settings', namespace: 'spoke1' },
    spec: { workload: { manifests: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: key, data: { colour } }] } },
  });
  const colourBecomes = (colour) =>
    eventually(async () => expect((await home.api.get(ConfigMap, key))?.data.colour).toBe(colour));
  await remote.controlPlane.installCrds(crdsOf([work]));
  await remote.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'spoke1' } }, workWith('red')]);
  const as = await installRemoteRbac(remote, 'work', 'spoke1');
  const env = { ZEROLOOP_WATCH_NAMESPACES: 'spoke1' };
  const knative = await knativeWith(work, as, env);

  const everywhere = await startRelay((await openSink()).url, { name: 'work', as });
  await everywhere.says(/cannot watch works.*forbidden.*at the cluster scope/);
  const relay = await startRelay(knative.brokerUrl, { name: 'work', as, env });
  await colourBecomes('red');
  await Promise.all([relay.ready(), relay.swept('works')]);
  await knative.settled();
  await remote.apply(workWith('blue'));
  await colourBecomes('blue');
  await remote.kubectl('delete', 'works', 'settings', '--namespace=spoke1', '--timeout=60s');
  await colourBecomes(undefined);
  expect(knative.runs.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
});
