import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createNoopMeter, type Meter, type Tracer, trace } from '@opentelemetry/api';
import { setGlobalErrorHandler } from '@opentelemetry/core';
import {
  AggregationTemporalityPreference,
  OTLPMetricExporter as JsonMetrics,
} from '@opentelemetry/exporter-metrics-otlp-http';
import { OTLPMetricExporter as ProtobufMetrics } from '@opentelemetry/exporter-metrics-otlp-proto';
import { OTLPTraceExporter as JsonTraces } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufTraces } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { messageOf } from '../api/errors.ts';
import type { Log } from '../runtime/log.ts';
import type { TelemetrySettings } from './settings.ts';

export interface Sdk {
  tracer: Tracer;
  meter: Meter;
  stop(): Promise<void>;
}

const SCOPE = 'zeroloop';
const FLUSH_MS = 3000;
const WARN_EVERY_MS = 60_000;

/** Exports run in the background, from bounded queues, so no answer waits for a collector. */
export function startSdk(instance: string, settings: TelemetrySettings, log: Log): Sdk {
  let warnedAt = Number.NEGATIVE_INFINITY;
  function warn(error: unknown): void {
    if (performance.now() - warnedAt < WARN_EVERY_MS) return;
    warnedAt = performance.now();
    log('warn', { message: 'could not export telemetry', reason: messageOf(error) });
  }
  setGlobalErrorHandler(warn);

  const resource = defaultResource()
    .merge(resourceFromAttributes({ 'service.name': instance, 'service.instance.id': randomUUID() }))
    .merge(detectResources({ detectors: [envDetector] }));
  const Traces = settings.traces === 'http/json' ? JsonTraces : ProtobufTraces;
  const Metrics = settings.metrics === 'http/json' ? JsonMetrics : ProtobufMetrics;
  const { DELTA, CUMULATIVE } = AggregationTemporalityPreference;
  const traces =
    settings.traces && new BasicTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(new Traces())] });
  const reader =
    settings.metrics &&
    new PeriodicExportingMetricReader({
      exporter: new Metrics({ temporalityPreference: settings.isDelta ? DELTA : CUMULATIVE }),
      exportIntervalMillis: settings.metricIntervalMs,
    });
  const metrics = reader && new MeterProvider({ resource, readers: [reader] });

  return {
    // With no provider, the API's tracer records nothing and still hands on its parent.
    tracer: (traces ?? trace).getTracer(SCOPE),
    meter: metrics?.getMeter(SCOPE) ?? createNoopMeter(),
    async stop(): Promise<void> {
      const flushed = Promise.all([traces, metrics].map((provider) => provider?.shutdown().catch(warn)));
      const isLate = await Promise.race([flushed.then(() => false), sleep(FLUSH_MS, true, { ref: false })]);
      if (isLate) warn(`the collector did not take it within ${FLUSH_MS / 1000}s`);
    },
  };
}
