import { expect, test } from 'vitest';
import { readTelemetrySettings } from '../../shared/telemetry/settings.ts';

const ON = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:4318' };

test.each([
  [{ OTEL_SERVICE_NAME: 'a', OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: ' ' }],
  [{ ...ON, OTEL_SDK_DISABLED: 'TRUE', OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }],
  [{ ...ON, OTEL_TRACES_EXPORTER: 'none', OTEL_METRICS_EXPORTER: 'none' }],
])('%j leaves telemetry off', (env) => {
  expect(readTelemetrySettings(env)).toBeUndefined();
});

test.each([
  [ON, 'http/protobuf', 'http/protobuf'],
  [{ OTEL_METRICS_EXPORTER: 'otlp' }, undefined, 'http/protobuf'],
  [{ ...ON, OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: 'http/json' }, 'http/protobuf', 'http/json'],
  [{ ...ON, OTEL_METRICS_EXPORTER: 'none', OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: 'grpc' }, 'http/protobuf', undefined],
  [{ ...ON, OTEL_EXPORTER_OTLP_HEADERS: 'a=Basic%20eA==, b=c d,' }, 'http/protobuf', 'http/protobuf'],
])('%j sends traces as %s and metrics as %s', (env, traces, metrics) => {
  expect(readTelemetrySettings(env)).toMatchObject({ traces, metrics });
});

test.each([
  ['OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', 'grpc'],
  ['OTEL_EXPORTER_OTLP_ENDPOINT', 'user:hunter2@collector:4318'],
  ['OTEL_EXPORTER_OTLP_HEADERS', 'Authorization: hunter2'],
  ['OTEL_EXPORTER_OTLP_METRICS_HEADERS', 'key=hunter2%'],
  ['OTEL_EXPORTER_OTLP_COMPRESSION', 'zstd'],
  ['OTEL_METRICS_EXPORTER', 'prometheus'],
  ['OTEL_TRACES_SAMPLER', 'jaeger_remote'],
  ['OTEL_TRACES_SAMPLER_ARG', '10%'],
  ['OTEL_PROPAGATORS', 'b3'],
  ['OTEL_METRIC_EXPORT_INTERVAL', '10s'],
])('%s=%s is refused by name, quoting no credential', (variable, value) => {
  const read = () => readTelemetrySettings({ ...ON, OTEL_TRACES_SAMPLER: 'traceidratio', [variable]: value });
  expect(read).toThrow(new RegExp(`^${variable}: (?!.*hunter2)`));
});
