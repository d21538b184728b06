import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { startBroker } from '../../cli/sandbox/broker.ts';
import { serveOnLoopback } from '../../cli/sandbox/loopback.ts';
import { nextFiring, pingMessage } from '../../cli/sandbox/ping.ts';
import { TRIGGER_POLICY } from '../../cli/sandbox/shipped.ts';
import { deliver, post, SOURCE_POLICY } from '../../shared/source/deliver.ts';
import { changeMessage } from '../../shared/source/message.ts';

const { signal } = new AbortController();
let received = [];
let answers = [];
const sink = await serveOnLoopback(async (request, response) => {
  received.push({ headers: request.headers, body: await text(request) });
  const [status, body] = answers.shift() ?? [204];
  response.writeHead(status).end(body);
});
const broker = await startBroker((message) => void deliver(sink.url, message, TRIGGER_POLICY, { signal }));
beforeEach(() => {
  received = [];
  answers = [];
});
afterAll(() => Promise.all([sink.close(), broker.close()]));

const origin = { server: 'https://10.0.0.1:443', namespace: 'zeroloop' };
const Remedy = { apiVersion: 'remedy.karmada.io/v1alpha1', kind: 'Remedy', plural: 'remedies' };
const Work = { apiVersion: 'multicluster.x-k8s.io/v1alpha1', kind: 'Work', plural: 'works' };
const Deployment = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' };
const remedyAdded = changeMessage('add', Remedy, { name: 'example' }, origin);
const ping = (name, spec) => pingMessage({ metadata: { name, namespace: 'zeroloop' }, spec });
const alarm = {
  contentType: 'application/json',
  data: JSON.stringify({ apiVersion: Work.apiVersion, kind: 'Work', namespace: 'demo', name: 'example' }),
  ceOverrides: { extensions: { function: 'work' } },
};

function comparable({ headers, body }) {
  const kept = Object.entries(headers).filter(([name]) => !/^(host|user-agent|accept-encoding|connection)$/.test(name));
  const blur = (value) => value.replace(/^[-0-9a-f]{36}$/, 'a UUID').replace(/^[-\d]{10}T[:.\d]+Z$/, 'a time');
  return { headers: Object.fromEntries(kept.map(([name, value]) => [name, blur(value)])), body };
}

test.each([
  ['apiserver-ref-add-remedy', remedyAdded],
  ['apiserver-ref-update-work', changeMessage('update', Work, { namespace: 'demo', name: 'example' }, origin)],
  ['apiserver-ref-delete-child', changeMessage('delete', Deployment, { namespace: 'demo', name: 'child' }, origin)],
  ['ping-data', ping('alarm-example', alarm)],
  ['ping-no-data', ping('tick', {})],
  ['broker-apiserver-ref-add-remedy', remedyAdded],
  ['broker-ping-data', ping('alarm-via-broker', alarm)],
])('sends what Knative sent in %s', async (name, message) => {
  const capture = JSON.parse(readFileSync(new URL(`captures/${name}.json`, import.meta.url), 'utf8'));
  await deliver(name.startsWith('broker') ? broker.url : sink.url, message, SOURCE_POLICY, { signal });
  await expect.poll(() => received.map(comparable)).toEqual([comparable(capture)]);
});

test('the Broker turns a structured event into a binary one, and refuses what is no event', async () => {
  const headers = { 'content-type': 'application/cloudevents+json; charset=UTF-8' };
  const send = (body) => post(broker.url, { headers, body }, undefined, signal);
  for (const body of ['{', '[]', 'null', '{"id":"1"}']) expect((await send(body)).status).toBe(400);
  const event = { specversion: '1.0', id: '1', source: 's', type: 't', function: 'f', data: { name: 'a' } };
  expect((await send(JSON.stringify(event))).status).toBe(202);
  const delivered = { headers: { 'ce-function': 'f', 'kn-namespace': 'zeroloop' }, body: '{"name":"a"}' };
  await expect.poll(() => received).toMatchObject([delivered]);
  expect(received[0].headers).not.toHaveProperty('ce-time');
});

test('a Trigger retries a 2xx with a body and a 500 under one id, and drops a 400', async () => {
  const policy = { ...TRIGGER_POLICY, waitsMs: [1, 1, 1] };
  answers = [[200, '{}'], [500]];
  await deliver(sink.url, remedyAdded, policy, { signal });
  expect(received.map(({ headers }) => headers['ce-id'])).toEqual(Array(3).fill(remedyAdded.headers['ce-id']));
  answers = [[400, 'no good']];
  await expect(deliver(sink.url, remedyAdded, policy, { signal })).rejects.toThrow('answered 400: no good');
  answers = Array(4).fill([503]);
  await expect(deliver(sink.url, remedyAdded, policy, { signal })).rejects.toThrow('answered 503');
});

test.each([
  [{ schedule: '7 30-59 2-23 26-31 12 *', timezone: 'UTC' }, '2026-12-26T02:30:07.000Z'],
  [{ schedule: '7 30-59 2-23 25-31 12 *' }, '2026-12-25T05:30:07.000Z'],
  [{ schedule: 'CRON_TZ=Asia/Tokyo 0 9 * * *' }, '2026-12-26T00:00:00.000Z'],
  [{}, '2026-12-25T05:01:00.000Z'],
])('a PingSource with %j next rings at %s', (spec, expected) => {
  expect(nextFiring(spec, new Date('2026-12-25T05:00:00Z')).toISOString()).toBe(expected);
});
