// Holds the parts of the sandbox's dispatcher against what Knative did.
import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../cli/cluster/eventually.ts';
import { builtInFunctions } from '../../cli/functions.ts';
import { filtersOf, passes } from '../../cli/manifests/trigger.ts';
import { startBroker } from '../../cli/sandbox/broker.ts';
import { pingMessage } from '../../cli/sandbox/ping.ts';
import { attributesOf, TRIGGER_POLICY } from '../../cli/sandbox/shipped.ts';
import { post } from '../../shared/source/deliver.ts';
import { kindsToWatch } from '../../shared/source/kinds.ts';
import { toMessage } from '../../shared/source/message.ts';
import { runSource } from '../../shared/source/source.ts';
import { hostOf } from './network.ts';
import { INGRESS, NAMES } from './world.ts';

const definitions = builtInFunctions.map(({ definition }) => definition);
const TRANSPORT = /^(host|connection|content-length|transfer-encoding|user-agent|accept-encoding|traceparent)$/;
const FRESH_EACH_TIME = /^ce-(id|time|knativearrivaltime)$/;
const CHANGE = { type: 'dev.knative.apiserver.ref.update', kind: 'Work', apiversion: 'multicluster.x-k8s.io/v1alpha1' };
/** Near misses of the filters. The functions may make of them what they like. */
const ODD_EVENTS = [
  CHANGE,
  { ...CHANGE, function: 'remedy' },
  { ...CHANGE, function: 'nobody' },
  { ...CHANGE, function: '' },
  { ...CHANGE, apiversion: 'multicluster.x-k8s.io/v2' },
  { ...CHANGE, apiversion: 'multicluster.x-k8s.io.example.com/v1' },
  { ...CHANGE, kind: 'work' },
  { ...CHANGE, type: 'com.example.other' },
  { type: CHANGE.type },
  { type: 'com.example.other', function: 'Work' },
  { type: 'com.example.other', function: 'work' },
];
const ANSWERS = [
  ...[200, 202, 204, 400, 401, 403, 404, 408, 409, 413, 422, 429, 500, 502, 503, 504].map((status) => ({ status })),
  { status: 200, headers: { 'content-type': 'application/json' }, body: '{}' },
];

const send = (url, message) => post(url, message, 10_000, new AbortController().signal);
const publish = (message) => send(`http://${INGRESS}/zeroloop/zeroloop`, message);
const accepted = ({ network }) => network.messages.filter(({ host, status }) => host === INGRESS && status === 202);

function deliveriesOf({ network }, id) {
  const hosts = NAMES.map((name) => hostOf(name, 'zeroloop'));
  return network.messages.filter(({ host, headers }) => hosts.includes(host) && headers['ce-id'] === id);
}

function comparable({ headers, body }) {
  const kept = Object.entries(headers).filter(([name]) => !TRANSPORT.test(name));
  const masked = kept.map(([name, value]) => [name, FRESH_EACH_TIME.test(name) ? 'any' : value]);
  return { ...Object.fromEntries(masked), body: String(body).trim() };
}

/** Gives the list, which goes on growing, of what the sandbox's source would have sent. */
export async function watchAsSandbox({ plane: { connection } }) {
  const events = [];
  const kinds = kindsToWatch(definitions);
  const unlisted = new Set(kinds);
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  const handlers = { onEvent: (event) => events.push(event), onList: (kind) => unlisted.delete(kind), onError() {} };
  runSource({ connection, kinds, namespace: 'zeroloop', signal, ...handlers });
  await eventually(() => unlisted.size === 0);
  return events;
}

export async function sameSources(world) {
  const same = (one, other) => ['ce-type', 'ce-subject'].every((name) => one.headers[name] === other.headers[name]);
  assert.ok(world.sandboxEvents.length > 0);
  for (const ours of world.sandboxEvents) {
    const real = accepted(world).find((message) => same(message, ours));
    assert.ok(real, `Knative sent no ${ours.headers['ce-type']} for ${ours.headers['ce-subject']}`);
    assert.deepEqual(comparable(ours), comparable(real));
  }
  for (const name of NAMES) {
    const source = await world.get(`/apis/sources.knative.dev/v1/namespaces/zeroloop/pingsources/${name}-sweep`);
    const real = accepted(world).find(({ headers }) => headers['ce-source'].endsWith(`/${name}-sweep`));
    assert.deepEqual(comparable(pingMessage(source)), comparable(real));
  }
  return `${world.sandboxEvents.length} changes and ${NAMES.length} pings`;
}

export async function sameRouting(world) {
  for (const attributes of ODD_EVENTS) {
    const { headers } = toMessage({ type: attributes.type, source: 'check' }, '');
    for (const [name, value] of Object.entries(attributes)) headers[`ce-${name}`] = value;
    assert.equal((await publish({ headers, body: '' })).status, 202);
  }
  // Only time can show that an event is not delivered.
  await sleep(2000);
  const events = accepted(world);
  await eventually(() => {
    for (const event of events) {
      const attributes = attributesOf(event);
      const ours = definitions
        .filter((definition) => passes(filtersOf(definition), attributes))
        .map(({ name }) => name);
      const real = [...new Set(deliveriesOf(world, attributes.id).map(({ host }) => host.split('.')[0]))].sort();
      assert.deepEqual(ours, real, `Knative gave ${JSON.stringify(attributes)} to [${real}], the sandbox to [${ours}]`);
    }
  }, 10_000);
  return `${events.length} events`;
}

export async function sameDeliveries(world) {
  const attributes = { specversion: '1.0', source: 'check', type: 'com.example.other', function: 'work' };
  const structured = (id, rest) => ({
    headers: { 'content-type': 'application/cloudevents+json' },
    body: JSON.stringify({ ...attributes, id, ...rest }),
  });
  const binary = toMessage(attributes, 'text');
  Object.assign(binary.headers, { 'x-request-id': 'a', 'knative-a': 'b', 'x-other': 'c', authorization: 'Bearer d' });
  const events = accepted(world).filter(({ headers }) => deliveriesOf(world, headers['ce-id']).length > 0);
  const crafted = [
    binary,
    structured('json', { datacontenttype: 'application/json', data: { a: 1 } }),
    structured('none'),
  ];
  const routed = [];
  const broker = await startBroker((message) => routed.push(message));
  for (const message of crafted) await publish(message);
  for (const message of [...events, ...crafted]) {
    await send(broker.url, message);
    const ours = routed.at(-1);
    const real = await eventually(() => deliveriesOf(world, ours.headers['ce-id'])[0] ?? false, 10_000);
    assert.deepEqual(comparable(ours), comparable(real));
  }
  const notAnEvent = { headers: { 'content-type': 'application/json' }, body: '{}' };
  assert.equal((await send(broker.url, notAnEvent)).status, (await publish(notAnEvent)).status);
  await broker.close();
  return `${routed.length} events`;
}

export async function sameRetries(world) {
  const ids = [];
  for (const answer of ANSWERS) {
    const message = toMessage({ source: 'check', type: 'com.example.other', function: 'work' }, '');
    ids.push(message.headers['ce-id']);
    world.network.answerOnce(ids.at(-1), answer);
    await publish(message);
  }
  const [firstWaitMs] = TRIGGER_POLICY.waitsMs;
  await sleep(3 * firstWaitMs);
  const label = ({ status, body = '' }, isRetried) => `${status}${body} ${isRetried ? 'retried' : 'not retried'}`;
  const ours = ANSWERS.map((answer) =>
    label(answer, TRIGGER_POLICY.judge(answer.status, answer.body ?? '') === 'retry'),
  );
  const real = () => ANSWERS.map((answer, index) => label(answer, deliveriesOf(world, ids[index]).length > 1));
  await eventually(() => assert.deepEqual(ours, real()), 10_000);
  for (const [first, second] of ids.map((id) => deliveriesOf(world, id))) {
    if (second) assert.ok(second.at - first.at >= firstWaitMs, `a retry came after ${second.at - first.at} ms`);
  }
  return `${ANSWERS.length} answers`;
}
