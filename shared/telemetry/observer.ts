// Only names, verbs, codes and outcomes are recorded. A reason or an error's message may quote an object.
import { AsyncLocalStorage } from 'node:async_hooks';
import {
  type Attributes,
  type Context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  type Histogram,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import type { Cluster } from '../api/cluster.ts';
import { ApiError } from '../api/errors.ts';
import type { Log } from '../runtime/log.ts';
import type { ObservedRun, Observer, TraceContext } from '../runtime/observer.ts';
import type { Deployment, Verdict } from '../runtime/run.ts';
import { startSdk } from './sdk.ts';
import type { TelemetrySettings } from './settings.ts';

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
/** A sender may make up any type, and each would be a new series. */
const KNOWN_TYPE =
  /^dev\.(zeroloop\.(reconcile|sweep)|knative\.(sources\.ping|apiserver\.(ref|resource)\.(add|update|delete)))$/;
/** Answers that a reconciler expects, and deals with. */
const ORDINARY_REFUSALS = [404, 409];
const propagator = new W3CTraceContextPropagator();

export function createObserver(instance: string, settings: TelemetrySettings, log: Log): Observer {
  const { tracer, meter, stop } = startSdk(instance, settings, log);
  const timer = (name: string, description: string): Histogram =>
    meter.createHistogram(name, { description, unit: 's', advice: { explicitBucketBoundaries: SECONDS } });
  const runTime = timer('zeroloop.run.duration', 'How long runs took');
  const callTime = timer('zeroloop.api.request.duration', 'How long calls to an API server took');
  const writes = meter.createCounter('zeroloop.writes', { description: 'Writes to objects', unit: '{write}' });
  const own = { 'zeroloop.function': instance };
  const active = new AsyncLocalStorage<Context>();

  async function run<T extends { verdict: Verdict }>(observed: ObservedRun, work: () => Promise<T>): Promise<T> {
    const { object } = observed.trace;
    const parent = parentOf(observed.parents);
    const attributes = {
      ...own,
      'cloudevents.event_type': observed.trigger,
      'cloudevents.event_id': observed.eventId,
      'zeroloop.events': observed.events,
      ...objectAttributes(object?.kind, object),
    };
    const name = object ? `run ${object.kind}` : 'run';
    const span = tracer.startSpan(name, { kind: SpanKind.CONSUMER, attributes }, parent);
    const started = performance.now();
    let outcome = 'failed';
    try {
      const ending = await active.run(trace.setSpan(parent, span), work);
      outcome = ending.verdict.outcome;
      span.setAttributes({ 'zeroloop.wake_at': ending.verdict.wakeAt, 'zeroloop.fanned_out': ending.verdict.count });
      return ending;
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', errorType(error));
      throw error;
    } finally {
      span.setAttributes({ 'zeroloop.outcome': outcome, 'zeroloop.writes': observed.trace.writes.length }).end();
      const type = KNOWN_TYPE.test(observed.trigger) ? observed.trigger : '_OTHER';
      runTime.record(secondsSince(started), { ...own, 'cloudevents.event_type': type, 'zeroloop.outcome': outcome });
      for (const { verb } of observed.trace.writes) writes.add(1, { ...own, 'zeroloop.verb': verb });
    }
  }

  async function call(verb: string, what: string, details: Attributes, send: () => Promise<unknown>): Promise<unknown> {
    const series: Attributes = { ...own, 'zeroloop.verb': verb };
    const options = { kind: SpanKind.CLIENT, attributes: details };
    const span = tracer.startSpan(`${verb} ${what}`, options, active.getStore() ?? ROOT_CONTEXT);
    const started = performance.now();
    try {
      return await send();
    } catch (error) {
      series['error.type'] = errorType(error);
      const isOrdinary = error instanceof ApiError && ORDINARY_REFUSALS.includes(error.code);
      if (!isOrdinary) span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.setAttributes(series).end();
      callTime.record(secondsSince(started), series);
    }
  }

  // One for each cluster, since discovery is remembered by a cluster's identity.
  const watchers = new WeakMap<Cluster, Cluster>();
  function watched(cluster: Cluster): Cluster {
    const watcher: Cluster = watchers.get(cluster) ?? {
      request(request, signal): Promise<unknown> {
        const { verb, kind, subresource } = request;
        const what = subresource ? `${kind.plural}/${subresource}` : kind.plural;
        return call(verb, what, objectAttributes(kind.kind, request), () => cluster.request(request, signal));
      },
      describe: (path, signal) => call('discover', 'API', { 'url.path': path }, () => cluster.describe(path, signal)),
    };
    watchers.set(cluster, watcher);
    return watcher;
  }

  return {
    run,
    stop,
    instrument: (deployment): Deployment => ({
      ...deployment,
      objects: watched(deployment.objects),
      others: new Map([...deployment.others].map(([other, cluster]) => [other, watched(cluster)])),
      connect: (access) => watched(deployment.connect(access)),
      alarms: deployment.alarms && { ...deployment.alarms, cluster: watched(deployment.alarms.cluster) },
    }),
    current(): Record<string, string> {
      const carrier = {};
      propagator.inject(active.getStore() ?? ROOT_CONTEXT, carrier, defaultTextMapSetter);
      return carrier;
    },
  };
}

/** The event names the trace. Its request names a nearer parent, unless a hop has begun a trace of its own. */
function parentOf(parents: TraceContext[]): Context {
  const traceIdOf = (context: Context | undefined): string | undefined =>
    context && trace.getSpanContext(context)?.traceId;
  const valid = parents
    .map(({ traceparent, tracestate }) => {
      const carrier = { traceparent: textOf(traceparent), tracestate: textOf(tracestate) };
      return propagator.extract(ROOT_CONTEXT, carrier, defaultTextMapGetter);
    })
    .filter(traceIdOf);
  return valid.findLast((context) => traceIdOf(context) === traceIdOf(valid[0])) ?? ROOT_CONTEXT;
}

function objectAttributes(
  kind: string | undefined,
  key: { name?: string | undefined; namespace?: string | undefined } | undefined,
): Attributes {
  return {
    'zeroloop.object.kind': kind,
    'zeroloop.object.namespace': key?.namespace,
    'zeroloop.object.name': key?.name,
  };
}

function errorType(error: unknown): string {
  return error instanceof ApiError ? String(error.code) : '_OTHER';
}

function secondsSince(started: number): number {
  return (performance.now() - started) / 1000;
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
