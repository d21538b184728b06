import * as z from 'zod/mini';
import { check } from '../api/check.ts';
import { messageOf } from '../api/errors.ts';
import { isDnsLabel } from '../api/names.ts';
import type { FunctionDefinition, Settings } from '../function.ts';
import type { Setting } from '../setup.ts';
import { parseDuration } from '../time/duration.ts';
import { canonicalZone } from '../time/zone.ts';
import type { AlarmSink } from './alarm-format.ts';
import { parseSelector, type Selector } from './selector.ts';

export type Environment = Record<string, string | undefined>;

/** Who may send events. */
export interface Senders {
  audience: string;
  /** A final `*` stands for any ending. */
  subjects: string[];
}

export interface Config extends Settings {
  port: number;
  host: string | undefined;
  instance: string;
  sink: string | undefined;
  sinkTokenFile: string | undefined;
  /** Unset means anyone. */
  senders: Senders | undefined;
  alarmSink: AlarmSink | undefined;
  alarmNamespace: string | undefined;
  namespaces: string[] | undefined;
  selector: Selector | undefined;
  sweepPeriodMs: number;
  fanOutPerSecond: number;
  /** The function's own settings. */
  own: Map<Setting, unknown>;
}

const DNS_LABEL = 'at most 63 lower-case letters, digits and hyphens';
const HOUR_MS = 3_600_000;
/** Half of a pair would admit every sender, or lose either the alarms or the fan-out. */
const NEEDS = [
  ['ZEROLOOP_OIDC_AUDIENCE', 'ZEROLOOP_OIDC_SUBJECTS'],
  ['ZEROLOOP_OIDC_SUBJECTS', 'ZEROLOOP_OIDC_AUDIENCE'],
  ['ZEROLOOP_SINK_AUDIENCE', 'ZEROLOOP_SINK_TOKEN_FILE'],
  ['ZEROLOOP_SINK_TOKEN_FILE', 'ZEROLOOP_SINK_AUDIENCE'],
] as const;

/** Throws one line that names the variable. */
export function readConfig(definition: FunctionDefinition, env: Environment, podNamespace?: string): Config {
  const read = <T>(variable: string, schema: z.ZodMiniType<T>): T | undefined =>
    env[variable]?.trim() ? readSetting(env, { variable, schema }) : undefined;
  const label = z.string().check(z.refine(isDnsLabel, `must be ${DNS_LABEL}`));
  const sink = read('K_SINK', z.string().check(z.refine(isHttpUrl, 'must be an http or https URL')));
  const service = read('K_SERVICE', label);
  const audience = read('ZEROLOOP_OIDC_AUDIENCE', z.string());
  const subjects = read('ZEROLOOP_OIDC_SUBJECTS', parsedBy(parseSubjects));
  const sinkAudience = read('ZEROLOOP_SINK_AUDIENCE', z.string());
  const sinkTokenFile = read('ZEROLOOP_SINK_TOKEN_FILE', z.string());
  for (const [variable, needed] of NEEDS) {
    if (env[variable]?.trim() && !env[needed]?.trim()) throw new Error(`${needed}: must be set, since ${variable} is`);
  }
  const ownService = service
    ? {
        ref: {
          apiVersion: 'serving.knative.dev/v1',
          kind: 'Service',
          name: service,
          ...(podNamespace && { namespace: podNamespace }),
        },
        ...(audience && { audience }),
      }
    : undefined;
  const namespaces = read('ZEROLOOP_WATCH_NAMESPACES', parsedBy(parseNamespaces));
  if (namespaces && !definition.for.namespaced) {
    throw new Error(`ZEROLOOP_WATCH_NAMESPACES: ${definition.for.plural} have no namespace; use ZEROLOOP_SELECTOR`);
  }
  return {
    port: read('PORT', wholeNumber(0, 65535)) ?? 8080,
    host: read('HOST', z.string()),
    instance: read('ZEROLOOP_INSTANCE', label) ?? definition.name,
    sink,
    sinkTokenFile,
    senders: audience && subjects ? { audience, subjects } : undefined,
    alarmSink: sink ? { uri: sink, ...(sinkAudience && { audience: sinkAudience }) } : ownService,
    alarmNamespace: read('ZEROLOOP_NAMESPACE', label) ?? podNamespace,
    namespaces,
    selector: read('ZEROLOOP_SELECTOR', parsedBy(parseSelector)),
    deadlineMs: read('ZEROLOOP_DEADLINE', duration('60s', 24)) ?? 60_000,
    sweepPeriodMs: read('ZEROLOOP_SWEEP_PERIOD', duration('30m', 24 * 366)) ?? HOUR_MS / 2,
    fanOutPerSecond: read('ZEROLOOP_FANOUT_RATE', wholeNumber(1, 10_000)) ?? 50,
    timezone: read('ZEROLOOP_TIMEZONE', parsedBy(parseZone)) ?? 'UTC',
    own: new Map(definition.settings?.map((setting) => [setting, readSetting(env, setting)])),
  };
}

/** An empty variable counts as unset, since templates leave them so. */
export function readSetting<T>(env: Environment, { variable, schema }: Setting<T>): T {
  const result = check(schema, env[variable]?.trim() || undefined);
  if (result.problem !== undefined) throw new Error(`${variable}: ${result.problem}`);
  return result.value;
}

function parsedBy<T>(parse: (text: string) => T): z.ZodMiniType<T> {
  return z.transform((text: unknown, context): T => {
    try {
      return parse(String(text));
    } catch (error) {
      context.issues.push({ code: 'custom', message: messageOf(error), input: text });
      return z.NEVER;
    }
  });
}

function wholeNumber(least: number, most: number): z.ZodMiniType<number> {
  return parsedBy((text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new Error(`${JSON.stringify(text)} is not a whole number from ${least} to ${most}`);
  });
}

function duration(example: string, mostHours: number): z.ZodMiniType<number> {
  return parsedBy((text) => {
    const ms = Math.round(parseDuration(text) ?? 0);
    if (ms > 0 && ms <= mostHours * HOUR_MS) return ms;
    throw new Error(`${JSON.stringify(text)} is not a duration such as ${example}, above 0 and at most ${mostHours}h`);
  });
}

function parseNamespaces(text: string): string[] {
  const names = text.split(',').flatMap((name) => name.trim() || []);
  const wrong = names.length === 0 ? text : names.find((name) => !isDnsLabel(name));
  if (wrong) throw new Error(`${JSON.stringify(wrong)} is no namespace; give a comma list of names, each ${DNS_LABEL}`);
  return [...new Set(names)].sort();
}

function parseSubjects(text: string): string[] {
  const subjects = text.split(',').flatMap((subject) => subject.trim() || []);
  const wrong = subjects.length === 0 ? text : subjects.find((subject) => !/^[^\s*]+\*?$/.test(subject));
  if (!wrong) return subjects;
  throw new Error(
    `${JSON.stringify(wrong)} is no subject; give a comma list of system:serviceaccount:<namespace>:<name>, each of which may end in *`,
  );
}

function parseZone(text: string): string {
  const zone = canonicalZone(text);
  if (!zone) throw new Error(`${JSON.stringify(text)} is not an IANA time zone such as Europe/Paris`);
  return zone;
}

function isHttpUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}
