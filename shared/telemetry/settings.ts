// The SDK reads most OTEL_* variables itself, but falls back in silence on a value that it does not know.
import type { Environment } from '../runtime/config.ts';

const PROTOCOLS = ['http/protobuf', 'http/json'] as const;
const SAMPLERS = ['always_on', 'always_off', 'traceidratio'].flatMap((name) => [name, `parentbased_${name}`]);

export type Protocol = (typeof PROTOCOLS)[number];

export interface TelemetrySettings {
  /** Unset for a signal that is off. */
  traces: Protocol | undefined;
  metrics: Protocol | undefined;
  isDelta: boolean;
  metricIntervalMs: number;
}

/** `undefined` when both signals are off. Throws one line that names the variable. */
export function readTelemetrySettings(env: Environment): TelemetrySettings | undefined {
  const read = (variable: string): string | undefined => env[variable]?.trim() || undefined;

  function oneOf<T extends string>(variable: string, choices: readonly T[], isCaseFree = true): T | undefined {
    const text = read(variable);
    const choice = choices.find((each) => each === (isCaseFree ? text?.toLowerCase() : text));
    if (!text || choice) return choice;
    throw new Error(`${variable}: ${JSON.stringify(text)} is not supported; use one of ${choices.join(', ')}`);
  }

  /** Never quotes the value, which may hold a credential. */
  function demand(variable: string, isGood: (text: string) => boolean, expected: string): void {
    const text = read(variable);
    if (text && !isGood(text)) throw new Error(`${variable}: must be ${expected}`);
  }

  function protocolOf(signal: 'TRACES' | 'METRICS'): Protocol | undefined {
    const variable = (what: string): string =>
      read(`OTEL_EXPORTER_OTLP_${signal}_${what}`)
        ? `OTEL_EXPORTER_OTLP_${signal}_${what}`
        : `OTEL_EXPORTER_OTLP_${what}`;
    if (!read(`OTEL_${signal}_EXPORTER`) && !read(variable('ENDPOINT'))) return undefined;
    if (oneOf(`OTEL_${signal}_EXPORTER`, ['otlp', 'none']) === 'none') return undefined;
    const protocol = oneOf(variable('PROTOCOL'), PROTOCOLS) ?? 'http/protobuf';
    demand(variable('ENDPOINT'), (url) => /^https?:\/\//i.test(url) && URL.canParse(url), 'an http or https URL');
    for (const headers of ['OTEL_EXPORTER_OTLP_HEADERS', variable('HEADERS')]) {
      demand(headers, isHeaderList, 'a comma list of name=value, with values percent-encoded');
    }
    oneOf(variable('COMPRESSION'), ['gzip', 'none'], false);
    return protocol;
  }

  if (read('OTEL_SDK_DISABLED')?.toLowerCase() === 'true') return undefined;
  const [traces, metrics] = [protocolOf('TRACES'), protocolOf('METRICS')];
  if (!traces && !metrics) return undefined;
  oneOf('OTEL_SDK_DISABLED', ['true', 'false']);
  if (traces) {
    if (oneOf('OTEL_TRACES_SAMPLER', SAMPLERS, false)?.endsWith('ratio')) {
      demand('OTEL_TRACES_SAMPLER_ARG', (text) => Number(text) >= 0 && Number(text) <= 1, 'a number from 0 to 1');
    }
    demand('OTEL_PROPAGATORS', (text) => /\btracecontext\b/.test(text), 'a list with tracecontext, the only one used');
  }
  demand('OTEL_METRIC_EXPORT_INTERVAL', (text) => /^[1-9]\d{0,8}$/.test(text), 'a whole number of milliseconds');
  const temporality = oneOf('OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE', ['delta', 'cumulative', 'lowmemory']);
  return {
    traces,
    metrics,
    // A pod often lives for one export, and a cumulative series with one point has no rate.
    isDelta: temporality !== 'cumulative',
    metricIntervalMs: Number(read('OTEL_METRIC_EXPORT_INTERVAL') ?? 60_000),
  };
}

function isHeaderList(text: string): boolean {
  try {
    return text.split(',').every((pair) => /^\s*([\w!#$&'*+.^`|~-]+\s*=[\t -~]+)?$/.test(decodeURIComponent(pair)));
  } catch {
    return false;
  }
}
