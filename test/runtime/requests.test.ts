import { request } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../../cli/testing/index.ts';
import { newTimer, timerFunction } from './support.ts';

let cluster, proxy, fn, timer, json;
const attributes = { specversion: '1.0', id: '1', source: 'test', type: 'dev.zeroloop.reconcile' };
const ce = Object.fromEntries(Object.entries(attributes).map(([name, value]) => [`ce-${name}`, value]));
const binary = (body, headers) => ({ headers: { ...ce, 'content-type': 'application/json', ...headers }, body });
const structured = (fields, type = 'application/cloudevents+json', prefix = '') => ({
  headers: { 'content-type': type },
  body: prefix + JSON.stringify({ ...attributes, ...fields }),
});

beforeAll(async () => {
  cluster = await startCluster({ functions: [timerFunction] });
  proxy = await cluster.proxy();
  fn = await cluster.run(timerFunction, { via: proxy });
  timer = await newTimer(cluster);
  json = JSON.stringify(timer.key);
});
afterAll(() => cluster?.stop());

test.each([
  ['binary', () => binary(json)],
  ['a charset', () => binary(json, { 'content-type': 'application/json;charset=UTF-8' })],
  ["curl's default content type", () => binary(json, { 'content-type': 'application/x-www-form-urlencoded' })],
  ['no content type', () => ({ headers: ce, body: json })],
  ['a byte-order mark', () => binary(`\uFEFF${json}\r\n`)],
  ['UTF-16', () => binary(Buffer.from(`\uFEFF${json}`, 'utf16le'))],
  [
    'percent-encoded headers',
    () => binary(json, { 'ce-type': 'dev%2Ezeroloop%2Ereconcile', 'ce-function': '%74imer', 'ce-source': '100%' }),
  ],
  ['any path', () => ({ ...binary(json), path: '/some/where?x=1' })],
  ['structured', () => structured({ data: timer.key })],
  [
    'structured with a charset and a mark',
    () => structured({ data: timer.key }, 'Application/CloudEvents+JSON; charset=UTF-8', '\uFEFF'),
  ],
  ['data as a string', () => structured({ data: json })],
  ['data_base64', () => structured({ data_base64: btoa(json) })],
  ['a whole object', () => binary({ kind: 'Timer', metadata: timer.key, spec: { stall: 'not to be trusted' } })],
])('understands %s', async (_name, post) => {
  expect(await fn.post(post())).toMatchObject({
    status: 200,
    body: { function: 'timer', object: timer.key, outcome: 'done' },
  });
});

test.each([
  ['no event', { body: '{}' }, /Ce-Specversion/],
  [
    'a missing attribute',
    { headers: { 'ce-id': '1', 'ce-specversion': '1.0', 'ce-source': 'x' } },
    /ce-type is required/,
  ],
  ['a missing structured attribute', structured({ id: undefined }), /id is required/],
  ['another version', binary('{}', { 'ce-specversion': '2.0' }), /specversion must be/],
  ['a batch', { headers: { 'content-type': 'application/cloudevents-batch+json' }, body: '[]' }, /one event/],
  [
    'a structured null',
    { headers: { 'content-type': 'application/cloudevents+json' }, body: 'null' },
    /one JSON object/,
  ],
  ['broken JSON', binary('{"password": hunter2}'), /^the data is not valid JSON(?!.*hunter2)/],
  ['deep nesting', binary(`${'['.repeat(500_000)}${']'.repeat(500_000)}`), /nested/],
  ['bad base64', structured({ data_base64: '{"name"}' }), /base64/],
  ['no data', binary(undefined), /JSON object/],
  ['a name that is no text', binary({ name: 5 }), /data\.name/],
  ['no namespace', binary({ name: 'a' }), /data\.namespace is required/],
  ['a path as name', binary({ name: '../secrets', namespace: 'default' }), /data\.name/],
  ['a query as name', binary({ name: 'a?watch=1', namespace: 'default' }), /data\.name/],
  ['a path as namespace', binary({ name: 'a', namespace: 'default/..' }), /data\.namespace/],
  ['a spoilt sweep cursor', binary({ resume: { part: -1 } }, { 'ce-type': 'dev.zeroloop.sweep' }), /resume/],
])('refuses %s with 400 and the cause, calling no API', async (_name, post, cause) => {
  proxy.reset();
  const { status, headers, body } = await fn.post(post);
  expect([status, headers['content-type'], body.detail]).toEqual([
    400,
    'application/problem+json',
    expect.stringMatching(cause),
  ]);
  expect(proxy.calls).toEqual([]);
});

test.each([
  ['another type', { 'ce-type': 'com.example.other' }, {}],
  ['another instance', { 'ce-function': 'other' }, {}],
  ['another kind', {}, { kind: 'Pod', apiVersion: 'v1' }],
  ["another group's kind of the same name", {}, { kind: 'Timer', apiVersion: 'other.dev/v1' }],
])('ignores an event for %s', async (_name, headers, data) => {
  proxy.reset();
  expect((await fn.post(binary({ ...timer.key, ...data }, headers))).body).toMatchObject({
    outcome: 'ignored',
    writes: [],
  });
  expect(proxy.calls).toEqual([]);
});

test.each([
  ['*/*', 204],
  ['', 204],
  ['application/json;q=0', 204],
  ['text/html, Application/JSON;q=0.9', 200],
])('Accept: %s is answered %i', async (accept, status) => {
  const answer = await fn.post(binary(json, { accept }));
  expect([answer.status, answer.body === undefined]).toEqual([status, status === 204]);
});

test.each([
  ['announced', {}],
  ['chunked', { 'transfer-encoding': 'chunked' }],
])('a body (%s) over 4 MiB gets 413, and the process goes on', async (_name, headers) => {
  const padded = (size) => binary(json.padEnd(size), { connection: 'keep-alive', ...headers });
  expect((await fn.post(padded(20 * 2 ** 20))).status).toBe(413);
  expect((await fn.post(padded(4 * 2 ** 20))).status).toBe(200);
});

test('a sender that closes its connection after each request still sees the 413', async () => {
  for (let i = 0; i < 5; i++) expect((await fn.post(binary(json.padEnd(20 * 2 ** 20)))).status).toBe(413);
});

test('a sender that asks first is spared sending a large body', async () => {
  const headers = { ...ce, expect: '100-continue', 'content-length': 5 * 2 ** 20 };
  const status = await new Promise((resolve, reject) => {
    const asking = request(fn.url, { method: 'POST', headers }, (response) => resolve(response.resume().statusCode));
    asking.on('continue', () => resolve(100)).on('error', reject);
  });
  expect(status).toBe(413);
});

test('the health routes answer without the API, which being unreachable gives 503', async () => {
  const dead = await cluster.proxy();
  const cutOff = await cluster.run(timerFunction, { via: dead });
  dead.cut({}, { times: Number.POSITIVE_INFINITY });
  expect(await cutOff.reconcile(timer.key)).toMatchObject({
    status: 503,
    body: { detail: expect.stringMatching(/cannot reach/) },
  });
  const statuses = await Promise.all(
    ['/health/liveness', '/health/readiness', '/'].map(async (path) => (await fetch(cutOff.url + path)).status),
  );
  expect(statuses).toEqual([200, 200, 405]);
});

test.each([
  ['ZEROLOOP_DEADLINE', '60'],
  ['KUBECONFIG', '/no/such/file'],
  ['ZEROLOOP_OBJECTS_KUBECONFIG', '/no/such/file'],
])('a bad %s stops the process, naming it', async (name, value) => {
  await expect(cluster.run(timerFunction, { env: { [name]: value } })).rejects.toThrow(`timer: ${name}: `);
});
