import { randomUUID } from 'node:crypto';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { type ObjectKey, type ObjectRef, refTo } from '../../shared/api/kind.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { launchBundle } from '../sandbox/launch.ts';
import type { ApiProxy } from './proxy.ts';

export interface RunOptions {
  /** Settings. `undefined` removes one that the harness would set. */
  env?: Record<string, string | undefined>;
  /** Moves the function's clock ahead, or back. The API server's stays. */
  clockOffsetMs?: number;
  /** Reach the API server through this proxy. */
  via?: ApiProxy;
}

/** The fields that answers and log lines are known to have. */
interface Report {
  function?: string;
  object?: ObjectRef;
  outcome?: string;
  reason?: string;
  wakeAt?: string;
  writes?: (ObjectRef & { verb: string })[];
  [field: string]: unknown;
}

export type LogLine = Report;

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** The result or the problem. `undefined` when the answer has no body. */
  body: Report | undefined;
}

export interface Post {
  headers?: Record<string, string>;
  /** Text and bytes go as they are, anything else as JSON. */
  body?: unknown;
  path?: string;
}

export interface RunningFunction {
  url: string;
  /** Its standard output so far. A run's line may arrive just after its answer. */
  logs: LogLine[];
  reconcile(key: ObjectKey): Promise<Answer>;
  sweep(): Promise<Answer>;
  /** As the object's alarm would. */
  ring(key: ObjectKey): Promise<Answer>;
  /** As an ApiServerSource would. Takes a reference or a whole object. */
  changed(ref: ObjectRef | (Omit<ObjectRef, 'name'> & { metadata: ObjectKey }), change?: Change): Promise<Answer>;
  /** Any request. `Accept` is `application/json` unless given. */
  post(post: Post): Promise<Answer>;
  /** SIGTERM. Gives the exit code. */
  stop(): Promise<number | null>;
  /** SIGKILL. */
  kill(): Promise<void>;
}

type Change = 'add' | 'update' | 'delete';

/** Rejects with the bundle's own words if it exits before it listens. */
export async function runBundle(
  definition: FunctionDefinition,
  bundle: string,
  { env = {}, clockOffsetMs }: RunOptions,
): Promise<RunningFunction> {
  const preload = clockOffsetMs ? ['--import', shiftedClock(clockOffsetMs)] : [];
  const logs: LogLine[] = [];
  const { url, stop } = await launchBundle([...preload, bundle], env, (line) => logs.push(parseReport(line)));
  const addressed = { 'ce-function': env.ZEROLOOP_INSTANCE ?? definition.name };
  const send = (type: string, data: object | undefined, extensions: object): Promise<Answer> =>
    post(url, {
      headers: {
        'ce-specversion': '1.0',
        'ce-id': randomUUID(),
        'ce-source': 'zeroloop/testing',
        'ce-type': type,
        ...(data && { 'content-type': 'application/json' }),
        ...extensions,
      },
      body: data,
    });
  return {
    url,
    logs,
    reconcile: (key) => send('dev.zeroloop.reconcile', refTo(definition.for, key), addressed),
    sweep: () => send('dev.zeroloop.sweep', undefined, addressed),
    ring: (key) => send('dev.knative.sources.ping', refTo(definition.for, key), addressed),
    changed(ref, change = 'update'): Promise<Answer> {
      const { name, namespace } = 'metadata' in ref ? ref.metadata : ref;
      const data = { apiVersion: ref.apiVersion, kind: ref.kind, namespace, name };
      return send(`dev.knative.apiserver.ref.${change}`, data, {});
    },
    post: (options) => post(url, options),
    stop: () => stop(),
    kill: async () => void (await stop('SIGKILL')),
  };
}

/** Not `fetch`, which adds headers of its own and refuses some that Knative sends. */
async function post(url: string, { headers, body, path = '/' }: Post): Promise<Answer> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: 'POST', path, agent: false, headers: { accept: 'application/json', ...headers } }, resolve)
      .on('error', reject)
      .end(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body));
  });
  const answer = await text(response);
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    body: answer ? parseReport(answer) : undefined,
  };
}

function parseReport(line: string): Report {
  try {
    return { ...JSON.parse(line) };
  } catch {
    return { message: line };
  }
}

/** A module to preload, so that production code needs no hook for tests. */
function shiftedClock(offsetMs: number): string {
  const source = `
    const RealDate = Date;
    const now = () => RealDate.now() + ${Math.round(offsetMs)};
    globalThis.Date = new Proxy(RealDate, {
      construct: (_, args, target) => Reflect.construct(RealDate, args.length > 0 ? args : [now()], target),
      apply: () => new RealDate(now()).toString(),
      get: (_, name) => (name === 'now' ? now : RealDate[name]),
    });`;
  return `data:text/javascript,${encodeURIComponent(source)}`;
}
