import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { bundleProgram } from '../../cli/build/bundle.ts';
import { listenOnLoopback } from '../../cli/cluster/index.ts';
import { oidcComponent } from '../../cli/manifests/oidc.ts';
import { eventually, startCluster } from '../../cli/testing/index.ts';
import { kustomize, ofKind, overlay } from '../knative/kustomize.ts';
import { HOUR, inMs, newTimer, timerFunction } from '../runtime/support.ts';

// The settings, the right and the audiences are those that the component gives a function.
const { patches } = oidcComponent(['timer'], 'zeroloop');
const added = (kind) => patches.find(({ target }) => target.kind === kind).operations;
const shipped = Object.fromEntries(added('Service').map(({ value }) => [value.name, value.value]));
const AUDIENCE = added('Trigger')[0].value;
const TRIGGER = 'timer-oidc-eventing.knative.dev-trigger';
let cluster, proxy, timer, sinkTokenFile, fn, good;

const tokenOf = async (account, audience) =>
  (
    await cluster.kubectl('-n', 'zeroloop', 'create', 'token', account, ...(audience ? ['--audience', audience] : []))
  ).trim();
const run = (env) =>
  cluster.run(timerFunction, { via: proxy, env: { ...shipped, ZEROLOOP_SINK_TOKEN_FILE: sinkTokenFile, ...env } });
const send = (to, token, type = 'reconcile', body = timer.key) => {
  const event = { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': 't', 'ce-type': `dev.zeroloop.${type}` };
  return to.post({ headers: { ...event, ...(token && { authorization: `Bearer ${token}` }) }, body });
};
const reviews = () => proxy.calls.filter(({ path }) => path.endsWith('/tokenreviews'));

beforeAll(async () => {
  cluster = await startCluster({ functions: [timerFunction] });
  proxy = await cluster.proxy();
  const account = (name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: 'zeroloop' } });
  await cluster.apply([TRIGGER, `${TRIGGER}2`, 'zeroloop.install'].map(account));
  await cluster.kubectl(
    'patch',
    'clusterrole',
    'zeroloop:timer',
    '--type=json',
    '-p',
    JSON.stringify(added('ClusterRole')),
  );
  sinkTokenFile = join(cluster.controlPlane.folder, 'sink-token');
  writeFileSync(sinkTokenFile, 'first\n');
  [timer, fn, good] = await Promise.all([newTimer(cluster, { at: inMs(HOUR) }), run(), tokenOf(TRIGGER, AUDIENCE)]);
  await eventually(async () => (await send(fn, good)).status === 200);
});
afterAll(() => cluster?.stop());

test('strangers are refused before any other work, and health routes stay open', async () => {
  const [forApiServer, forAnother, ofAnother] = await Promise.all([
    tokenOf(TRIGGER),
    tokenOf(TRIGGER, `${AUDIENCE}2`),
    tokenOf(`${TRIGGER}2`, AUDIENCE),
  ]);
  proxy.reset();
  for (const token of [undefined, 'not a token', 'nonsense', forApiServer, forAnother]) {
    expect(await send(fn, token, 'reconcile', '{ no JSON')).toMatchObject({
      status: 401,
      headers: { 'www-authenticate': expect.stringMatching(/^Bearer /), 'content-type': 'application/problem+json' },
      body: { detail: expect.stringContaining(AUDIENCE) },
    });
  }
  expect(await send(fn, ofAnother)).toMatchObject({ status: 403, body: { detail: expect.stringContaining(TRIGGER) } });
  for (const route of ['liveness', 'readiness']) expect((await fetch(`${fn.url}/health/${route}`)).status).toBe(200);
  expect(proxy.calls).toEqual(reviews());
  await eventually(() => fn.logs.some(({ status }) => status === 403));
  for (const token of [good, forApiServer, forAnother, ofAnother]) expect(JSON.stringify(fn.logs)).not.toContain(token);
});

test('a review that fails is 503 and is made again; one that succeeds serves the next events', async () => {
  const fresh = await run();
  proxy.fail({ path: '/tokenreviews' }, 403);
  expect((await send(fresh, good)).status).toBe(503);
  proxy.reset();
  const answers = await Promise.all([1, 2, 3].map(() => send(fresh, good)));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
  expect(reviews()).toHaveLength(1);
});

test('a sender that hangs up during its review does not keep the process from ending', async () => {
  const fresh = await run();
  const held = proxy.hold({ path: '/tokenreviews' });
  const stop = new AbortController();
  const options = { method: 'POST', headers: { authorization: `Bearer ${good}` }, body: '{}', signal: stop.signal };
  const abandoned = fetch(fresh.url, options).catch(() => {});
  await held.reached;
  stop.abort();
  await abandoned;
  await send(fresh);
  held.release();
  expect(await fresh.stop()).toBe(0);
});

test("fan-out carries the sink's token as it rotates, and alarms name the sink's audience", async () => {
  const seen = [];
  const broker = createServer((request, response) => {
    seen.push(request.headers.authorization);
    response.writeHead(202).end();
  });
  const K_SINK = `http://127.0.0.1:${await listenOnLoopback(broker)}`;
  onTestFinished(() => broker.close().closeAllConnections());
  const sending = await run({ K_SINK });
  await send(sending, good, 'sweep', '');
  writeFileSync(sinkTokenFile, 'second');
  await send(sending, good, 'sweep', '');
  expect(seen).toEqual(['Bearer first', 'Bearer second']);

  await send(sending, good);
  expect((await timer.alarm()).spec.sink).toEqual({ uri: K_SINK, audience: shipped.ZEROLOOP_SINK_AUDIENCE });
  expect((await send(sending, good)).body.writes).toEqual([]);
  await (await cluster.run(timerFunction, { env: { K_SINK } })).reconcile(timer.key);
  expect((await timer.alarm()).spec.sink).toEqual({ uri: K_SINK });
  await expect(run({ ZEROLOOP_SINK_TOKEN_FILE: `${sinkTokenFile}-absent` })).rejects.toThrow(
    'ZEROLOOP_SINK_TOKEN_FILE',
  );
});

test("the install Job's sweep is admitted", async () => {
  const [bundle, tokenFile] = ['install-sweep.js', 'job-token'].map((name) => join(cluster.controlPlane.folder, name));
  await bundleProgram(fileURLToPath(new URL('../../cli/manifests/install-sweep.ts', import.meta.url)), bundle);
  const { audience } = added('Job')[0].value[0].projected.sources[0].serviceAccountToken;
  writeFileSync(tokenFile, await tokenOf('zeroloop.install', audience));
  const args = [bundle, '--function=timer', `--url=${fn.url}`, '--wait=1ms', `--token-file=${tokenFile}`];
  await promisify(execFile)(process.execPath, args, { env: { KUBECONFIG: cluster.kubeconfig }, timeout: 50_000 });
  await eventually(() => fn.logs.some(({ outcome }) => outcome === 'fanned-out'));
});

test('the component changes the functions that are installed, keeps their volumes, and renames their Jobs', async () => {
  const components = ['components/inspect-plan', 'components/remedy-relay'];
  const [before, after] = await Promise.all(
    [components, [...components, 'components/oidc']].map((components) =>
      kustomize(overlay({ resources: ['base'], components })),
    ),
  );
  expect(after.map(({ kind }) => kind)).toEqual(before.map(({ kind }) => kind));
  const services = ofKind(after, 'Service');
  expect(services.map(({ spec }) => spec.template.spec.volumes.map(({ name }) => name))).toEqual([
    ['oidc-token'],
    ['objects', 'oidc-token'],
  ]);
  for (const { metadata, spec } of services) {
    const own = (objects, kind) => ofKind(objects, kind).find((each) => each.metadata.name.startsWith(metadata.name));
    const { volumes, containers } = spec.template.spec;
    const env = Object.fromEntries(containers[0].env.map(({ name, value }) => [name, value]));
    const { audience, path } = volumes.at(-1).projected.sources[0].serviceAccountToken;
    expect(env.ZEROLOOP_SINK_AUDIENCE).toBe(audience);
    expect(env.ZEROLOOP_SINK_TOKEN_FILE).toBe(`${containers[0].volumeMounts.at(-1).mountPath}/${path}`);
    expect(own(after, 'Trigger').spec.subscriber).toMatchObject({ audience: env.ZEROLOOP_OIDC_AUDIENCE });
    expect(own(after, 'Job').metadata.name).not.toBe(own(before, 'Job').metadata.name);
    const role = ofKind(after, 'ClusterRole').find((each) => each.metadata.name === `zeroloop:${metadata.name}`);
    expect(role.rules.at(-1).resources).toEqual(['tokenreviews']);
  }
});
