import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually, startCluster, startSink } from '../../cli/testing/index.ts';
import { HOUR, inMs, newTimer, timerFunction } from '../runtime/support.ts';
import { startCollector } from './collector.ts';

const [TRACE, OTHER_TRACE] = ['a', 'b'].map((digit) => digit.repeat(32));
const [SPAN, OTHER_SPAN] = ['1', '2'].map((digit) => digit.repeat(16));
const parent = (trace = TRACE, span = SPAN, flags = '01') => `00-${trace}-${span}-${flags}`;
let cluster, timer;
const run = (env, options) => cluster.run(timerFunction, { env, ...options });
const send = (fn, type, headers, body) =>
  fn.post({ headers: { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': 't', 'ce-type': type, ...headers }, body });
const reconcile = (fn, headers) => send(fn, 'dev.zeroloop.reconcile', headers, timer.key);
const runsOf = (collector) => collector.spans().filter(({ name }) => name.startsWith('run'));

beforeAll(async () => {
  cluster = await startCluster({ functions: [timerFunction] });
  timer = await newTimer(cluster);
  await newTimer(cluster);
});
afterAll(() => cluster?.stop());

test('a run is a span over its API calls, and is counted, all sent by the time the process has ended', async () => {
  const collector = await startCollector();
  const proxy = await cluster.proxy();
  const waiting = await newTimer(cluster, { at: inMs(HOUR) }, { annotations: { note: 'private-text' } });
  onTestFinished(waiting.vanish);
  const resource = { OTEL_SERVICE_NAME: 'timers', OTEL_RESOURCE_ATTRIBUTES: 'team=blue' };
  const headers = { OTEL_EXPORTER_OTLP_HEADERS: 'x-key=private%20key' };
  const fn = await run({ ...collector.env, ...resource, ...headers }, { via: proxy });
  const { body } = await fn.reconcile(waiting.key);
  const callCount = proxy.calls.length;
  await send(fn, 'made.up');
  proxy.fail({ method: 'GET' }, 500);
  expect((await fn.reconcile(timer.key)).status).toBe(503);
  expect(await fn.stop()).toBe(0);

  const [good, , bad] = runsOf(collector);
  expect(good).toMatchObject({
    name: 'run Timer',
    resource: { 'service.name': 'timers', team: 'blue' },
    attributes: { 'zeroloop.object.name': waiting.key.name, 'zeroloop.outcome': body.outcome },
  });
  const calls = collector.spans().filter(({ parentSpanId }) => parentSpanId === good.spanId);
  expect(calls).toHaveLength(callCount);
  expect(calls[0].name).toBe('get timers');
  expect(bad).toMatchObject({ status: { code: 2 }, attributes: { 'error.type': '500', 'zeroloop.outcome': 'failed' } });

  const points = (name) => collector.metrics().filter((point) => point.name === name);
  const total = (name, field) => points(name).reduce((sum, point) => sum + Number(point[field]), 0);
  expect(points('zeroloop.run.duration').map(({ attributes }) => Object.values(attributes))).toEqual([
    ['timer', 'dev.zeroloop.reconcile', body.outcome],
    ['timer', '_OTHER', 'ignored'],
    ['timer', 'dev.zeroloop.reconcile', 'failed'],
  ]);
  expect(total('zeroloop.api.request.duration', 'count')).toBe(proxy.calls.length);
  expect(total('zeroloop.writes', 'asDouble')).toBe(body.writes.length);
  expect(collector.metrics().every(({ isDelta }) => isDelta)).toBe(true);
  expect(collector.requests.map(({ headers }) => headers['x-key'])).toEqual(['private key', 'private key']);
  expect(collector.requests.map(({ body }) => body).join()).not.toContain('private');
});

test("a run continues the event's trace, from the nearest parent in it", async () => {
  const collector = await startCollector();
  const fn = await run(collector.env);
  await reconcile(fn, { traceparent: parent(), tracestate: 'a=b' });
  await reconcile(fn, { 'ce-traceparent': parent() });
  await reconcile(fn, { 'ce-traceparent': parent(TRACE, OTHER_SPAN), traceparent: parent() });
  await reconcile(fn, { 'ce-traceparent': parent(), traceparent: parent(OTHER_TRACE, OTHER_SPAN) });
  await reconcile(fn, { 'ce-traceparent': 'nonsense', traceparent: parent() });
  const event = { specversion: '1.0', id: '1', source: 't', type: 'dev.zeroloop.reconcile', data: timer.key };
  const headers = { 'content-type': 'application/cloudevents+json' };
  await fn.post({ headers, body: { ...event, traceparent: parent() } });
  expect((await reconcile(fn, { traceparent: parent(OTHER_TRACE, SPAN, '00') })).status).toBe(200);
  await fn.stop();
  expect(runsOf(collector).map((span) => parent(span.traceId, span.parentSpanId))).toEqual(Array(6).fill(parent()));
  expect(runsOf(collector)[0].traceState).toBe('a=b');
});

test('the trace goes on through fan-out and follow-up sweeps', async () => {
  const [collector, sink] = await Promise.all([startCollector(), startSink()]);
  onTestFinished(sink.stop);
  const proxy = await cluster.proxy();
  const fn = await run({ ...collector.env, K_SINK: sink.url, ZEROLOOP_DEADLINE: '6s' }, { via: proxy });
  const held = proxy.hold({ path: '/timers' });
  const answer = send(fn, 'dev.zeroloop.sweep', { traceparent: parent() });
  await held.reached;
  const halfOfDeadline = Date.now() + 3050;
  await eventually(() => Date.now() > halfOfDeadline);
  held.release();
  await answer;
  expect(sink.events.map(({ type }) => type)).toEqual(['dev.zeroloop.reconcile', 'dev.zeroloop.sweep']);
  // The sink keeps only the event, as a Broker that does not trace would.
  for (const { request } of sink.events) await fn.post(request);
  await fn.stop();
  const [sweep, first, followUp, second] = runsOf(collector);
  expect([sweep, first, followUp, second].map((span) => [span.traceId, span.parentSpanId])).toEqual(
    [SPAN, sweep.spanId, sweep.spanId, followUp.spanId].map((span) => [TRACE, span]),
  );
});

test('fan-out within the process nests under its sweep', async () => {
  const collector = await startCollector();
  const fn = await run(collector.env);
  await fn.sweep();
  await fn.stop();
  const [first, second, sweep] = runsOf(collector);
  expect([first.parentSpanId, second.parentSpanId]).toEqual([sweep.spanId, sweep.spanId]);
});

test('protobuf is the default, and a signal can have its own endpoint', async () => {
  const { url, requests } = await startCollector();
  const fn = await run({ OTEL_EXPORTER_OTLP_ENDPOINT: `${url}/all`, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/t` });
  await reconcile(fn, { traceparent: parent() });
  await fn.stop();
  const [metrics, traces] = requests.sort((a, b) => a.path.localeCompare(b.path));
  expect([metrics.path, traces.path]).toEqual(['/all/v1/metrics', '/t']);
  for (const { headers } of requests) expect(headers['content-type']).toBe('application/x-protobuf');
  expect(traces.body.includes(Buffer.from(`0a10${TRACE}`, 'hex'))).toBe(true);
  expect(metrics.body.includes('zeroloop.run.duration')).toBe(true);
});

test.each([
  [{ OTEL_SDK_DISABLED: 'true' }, []],
  [{ OTEL_TRACES_EXPORTER: 'none' }, ['/v1/metrics']],
  [{ OTEL_METRICS_EXPORTER: 'none' }, ['/v1/traces']],
  [{ OTEL_TRACES_SAMPLER: 'traceidratio', OTEL_TRACES_SAMPLER_ARG: '0' }, ['/v1/metrics']],
])('with %j the collector gets %j', async (env, paths) => {
  const collector = await startCollector();
  const fn = await run({ ...collector.env, ...env });
  expect((await reconcile(fn)).status).toBe(200);
  await fn.stop();
  expect(collector.requests.map(({ path }) => path)).toEqual(paths);
});

test('a collector that never answers holds up neither an answer nor the exit', async () => {
  const collector = await startCollector({ hangs: true });
  const patience = { OTEL_EXPORTER_OTLP_TIMEOUT: '3600000', OTEL_BSP_EXPORT_TIMEOUT: '3600000' };
  const fn = await run({ ...collector.env, ...patience, OTEL_BSP_SCHEDULE_DELAY: '1' });
  await reconcile(fn);
  await eventually(() => collector.requests.length > 0);
  expect((await reconcile(fn)).status).toBe(200);
  expect(await fn.stop()).toBe(0);
  await eventually(() => fn.logs.some(({ message }) => message === 'could not export telemetry'));
});

test('grpc stops the start, by name', async () => {
  const { env } = await startCollector();
  await expect(run({ ...env, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' })).rejects.toThrow(
    'OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" is not supported',
  );
});
