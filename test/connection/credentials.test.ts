import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { bundleProgram } from '../../cli/build/bundle.ts';
import { certificateUser, startControlPlane } from '../../cli/cluster/index.ts';
import { connect, connectTo } from '../../shared/connection/index.ts';
import { podEndpoint } from '../../shared/connection/kubeconfig.ts';
import { kubeconfig, listen, write } from './support.ts';

const ROBOT = 'system:serviceaccount:default:robot';
let plane;
let probe;
let token;

beforeAll(async () => {
  plane = await startControlPlane();
  probe = join(plane.folder, 'probe.js');
  await bundleProgram(fileURLToPath(new URL('probe.ts', import.meta.url)), probe);
  const metadata = { name: 'robot', namespace: 'default' };
  await plane.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
  token = await plane.tokenFor(metadata);
});
afterAll(() => plane?.stop());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const file = (content, name?) => write(plane.folder, content, name);
const configFor = (user, cluster = {}) =>
  file(
    kubeconfig({ server: plane.server, 'certificate-authority-data': btoa(plane.authority.cert), ...cluster }, user),
  );

async function bundled(user, cluster = {}, program = probe) {
  const env = { KUBECONFIG: configFor(user, cluster) };
  return JSON.parse((await promisify(execFile)(process.execPath, [program], { env, timeout: 100_000 })).stdout);
}

async function whoAmI(connection) {
  onTestFinished(() => connection.close());
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  const answer = await connection.send({
    method: 'POST',
    path,
    headers: { 'content-type': 'application/json' },
    body: '{}',
  });
  return JSON.parse(answer.body).status.userInfo?.username ?? answer.status;
}

/** Prints each status in turn, and notes what it was told. */
function plugin(...statuses) {
  const log = file('');
  const script = `printf '%s\\n' "$KUBERNETES_EXEC_INFO" >> "$LOG"; sed -n "$(($(wc -l < "$LOG")))p" "$0"`;
  const answers = file(statuses.map((status) => `${JSON.stringify({ status })}\n`).join(''));
  const env = [{ name: 'LOG', value: log }];
  return {
    exec: { command: '/bin/sh', args: ['-c', script, answers], env, provideClusterInfo: true },
    runs: () =>
      readFileSync(log, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

test.each(['module', 'commonjs'])('a bundle runs beside a package.json of type %s', async (type) => {
  const folder = join(plane.folder, type);
  mkdirSync(folder);
  write(folder, JSON.stringify({ type }), 'package.json');
  expect(await bundled({ token }, {}, write(folder, readFileSync(probe, 'utf8'), 'copy.js'))).toMatchObject({
    username: ROBOT,
  });
});

test('a client certificate may impersonate', async () => {
  const admin = certificateUser(await plane.authority.issueClient('admin', ['system:masters']));
  const as = { as: 'ann', 'as-uid': '7', 'as-groups': ['x', 'y'], 'as-user-extra': { 'a.example/b': ['c'] } };
  expect(await bundled({ ...admin, ...as })).toEqual({
    username: 'ann',
    uid: '7',
    groups: ['x', 'y', 'system:authenticated'],
    extra: { 'a.example/b': ['c'] },
  });
});

test("a pod's token is read again after a 401", async () => {
  const folder = join(plane.folder, 'var/run/secrets/kubernetes.io/serviceaccount');
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries({ token: 'old', 'ca.crt': plane.authority.cert, namespace: 'ns\n' })) {
    write(folder, content, name);
  }
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1');
  vi.stubEnv('KUBERNETES_SERVICE_PORT', new URL(plane.server).port);
  const connection = connectTo(podEndpoint(plane.folder));
  expect([connection.namespace, await whoAmI(connection)]).toEqual(['ns', 401]);
  write(folder, `${token}\n`, 'token');
  expect(await whoAmI(connection)).toBe(ROBOT);
});

test('a renewed certificate is used within a minute, though the old socket is alive', async () => {
  const issue = async (name) => {
    const { cert, key } = await plane.authority.issueClient(name, []);
    file(cert, 'me.crt');
    file(key, 'me.key');
  };
  await issue('first');
  const connection = connect({ kubeconfig: configFor({ 'client-certificate': 'me.crt', 'client-key': 'me.key' }) });
  expect(await whoAmI(connection)).toBe('first');
  await issue('second');
  vi.setSystemTime(Date.now() + 61_000);
  expect(await whoAmI(connection)).toBe('second');
});

test('an exec plugin runs once for many calls, and again when its token is refused', async () => {
  const { exec, runs } = plugin({ token: 'revoked' }, { token });
  expect(await bundled({ exec })).toMatchObject({ username: ROBOT });
  expect(runs().map(({ spec }) => spec.cluster.server)).toEqual([plane.server, plane.server]);
});

test("an exec plugin's credential is replaced when it expires", async () => {
  const { cert, key } = await plane.authority.issueClient('plugged', []);
  const { exec } = plugin(
    { token, expirationTimestamp: '2020-01-01T00:00:00Z' },
    { clientCertificateData: cert, clientKeyData: key },
  );
  const connection = connect({ kubeconfig: configFor({ exec }) });
  expect([await whoAmI(connection), await whoAmI(connection)]).toEqual([ROBOT, 'plugged']);
});

test.each(['echo hunter2', 'echo hunter2 >&2; exit 3'])(
  'a plugin that does `%s` is named, not quoted',
  async (script) => {
    const { error } = await bundled({ exec: { command: '/bin/sh', args: ['-c', script] } });
    expect(error).toContain('exec plugin /bin/sh');
    expect(error).not.toContain('hunter2');
  },
);

test.each(['gcp', 'azure'])('the %s provider runs its command', async (name) => {
  const output = file(JSON.stringify({ token, until: '2999-01-01T00:00:00Z' }));
  const config = { 'cmd-path': '/bin/cat', 'cmd-args': output, 'token-key': '{.token}', 'expiry-key': '{.until}' };
  expect(await bundled({ 'auth-provider': { name, config } })).toMatchObject({ username: ROBOT });
});

test('an OIDC token is renewed once', async () => {
  const grants = [];
  const { host } = await listen(
    https.createServer(await plane.authority.issueServer(), async (request, response) => {
      if (request.url === '/token') grants.push([request.headers.authorization, await text(request)]);
      response.end(
        JSON.stringify(request.url === '/token' ? { id_token: token } : { token_endpoint: `https://${host}/token` }),
      );
    }),
  );
  const config = {
    'idp-issuer-url': `https://${host}`,
    'idp-certificate-authority-data': btoa(plane.authority.cert),
    'client-id': 'id',
    'client-secret': 'secret',
    'refresh-token': 'r',
  };
  expect(await bundled({ 'auth-provider': { name: 'oidc', config } })).toMatchObject({ username: ROBOT });
  expect(grants).toEqual([[`Basic ${btoa('id:secret')}`, 'grant_type=refresh_token&refresh_token=r']]);
});

test("the server's certificate is checked, against tls-server-name if given", async () => {
  expect(await bundled({ tokenFile: file(token) }, { 'tls-server-name': 'localhost' })).toMatchObject({
    username: ROBOT,
  });
  expect((await bundled({ token }, { 'tls-server-name': 'other.invalid' })).error).toContain('other.invalid');
  expect((await bundled({ token }, { 'certificate-authority-data': null })).error).toContain('certificate');
});

function tunnel(socket) {
  const upstream = net.connect(Number(new URL(plane.server).port), '127.0.0.1').on('error', () => socket.destroy());
  socket
    .on('error', () => upstream.destroy())
    .pipe(upstream)
    .pipe(socket);
}

test.each(['http', 'https', 'socks5'])('proxy-url %s carries the calls, and keeps its tunnels', async (scheme) => {
  const socks = (socket) =>
    socket.once('data', () => {
      socket.write(Buffer.from([5, 0]));
      socket.once('data', () => {
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        tunnel(socket);
      });
    });
  const server = {
    http: http.createServer(),
    https: https.createServer(await plane.authority.issueServer()),
    socks5: net.createServer(socks),
  }[scheme];
  server.on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    tunnel(socket);
  });
  const { host, sockets } = await listen(server);
  const env = {
    KUBECONFIG: configFor({ token }, { 'proxy-url': `${scheme}://${host}` }),
    NODE_EXTRA_CA_CERTS: file(plane.authority.cert),
  };
  const { stdout } = await promisify(execFile)(process.execPath, [probe], { env, timeout: 100_000 });
  expect(JSON.parse(stdout)).toMatchObject({ username: ROBOT });
  expect(sockets).toHaveLength(3);
});
