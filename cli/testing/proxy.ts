import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { parseJson } from '../../shared/api/json.ts';
import type { Authority } from '../cluster/certificates.ts';
import { listenOnLoopback } from '../cluster/index.ts';

export interface ApiCall {
  method: string;
  /** Without the query. */
  path: string;
  query: Record<string, string>;
  /** Parsed, if it is JSON. */
  body: unknown;
  /** What the caller was answered. Absent until then, and after a cut. */
  status?: number;
}

/** A `path` given as text matches any path that contains it. */
export type CallMatch = { method?: string; path?: string | RegExp } | ((call: ApiCall) => boolean);

export interface Held {
  reached: Promise<ApiCall>;
  release(): void;
}

export interface FaultOptions {
  /** How many calls it hits. Default: 1; `Infinity` lasts until `reset`. */
  times?: number;
  /** Let the API server carry the call out first, so that only the answer is lost. */
  afterLanding?: boolean;
}

/** Sits between a function and the API server. A call is taken by the oldest rule that matches and is not used up. */
export interface ApiProxy {
  url: string;
  /** In order of arrival. */
  calls: ApiCall[];
  /** Holds the next matching call, or with `after` its answer. Once released, it lands even if its caller has gone. */
  hold(match: CallMatch, options?: { after?: boolean }): Held;
  /** Answers with this status instead. */
  fail(match: CallMatch, status: number, options?: FaultOptions & { headers?: Record<string, string> }): void;
  /** Breaks the connection instead of answering. */
  cut(match: CallMatch, options?: FaultOptions): void;
  /** Breaks every open connection, watches included. */
  disconnect(): void;
  /** Forgets all calls and rules, and releases what is held. */
  reset(): void;
  stop(): Promise<void>;
}

interface Rule {
  match: CallMatch;
  times: number;
  afterLanding: boolean;
  /** The call goes on afterwards unless this has ended it. */
  act(call: ApiCall, response: ServerResponse): unknown;
}

const REASONS: Record<number, string> = {
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  409: 'Conflict',
  410: 'Expired',
  422: 'Invalid',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

/** It has no credentials of its own: the caller's token goes through with the other headers. */
export async function startProxy(apiServer: string, authority: Authority): Promise<ApiProxy> {
  const agent = new Agent({ ca: authority.cert, keepAlive: true });
  const calls: ApiCall[] = [];
  const rules: Rule[] = [];
  const releases: (() => void)[] = [];

  async function relay(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', url = '/' } = incoming;
    const body = await buffer(incoming);
    const { pathname, searchParams } = new URL(url, apiServer);
    const call: ApiCall = { method, path: pathname, query: Object.fromEntries(searchParams), body: parseBody(body) };
    calls.push(call);
    const rule = rules.find(({ match, times }) => times > 0 && matches(match, call));
    if (rule) rule.times--;

    if (rule && !rule.afterLanding) await rule.act(call, response);
    if (call.status || isCut.has(response)) return;
    const { host: _host, connection: _connection, ...headers } = incoming.headers;
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      request(apiServer, { method, path: url, headers, agent }, resolve).on('error', reject).end(body);
    });
    if (rule?.afterLanding) await rule.act(call, response);
    if (call.status || isCut.has(response)) return void answer.destroy();
    call.status = answer.statusCode ?? 502;
    // A quiet watch has only its headers to show that it has begun.
    response.writeHead(call.status, answer.headers).flushHeaders();
    await pipeline(answer, response);
  }

  // A response is also destroyed when its caller leaves, and a held call must still land then.
  const isCut = new WeakSet<ServerResponse>();
  const server = createServer(await authority.issueServer(), (incoming, response) => {
    relay(incoming, response).catch(() => response.destroy());
  });
  // Never close an idle connection, which could race with its next call.
  server.keepAliveTimeout = 0;

  return {
    url: `https://127.0.0.1:${await listenOnLoopback(server)}`,
    calls,
    hold(match, { after = false } = {}): Held {
      let release = (): void => {};
      const released = new Promise<void>((resolve) => {
        release = resolve;
      });
      releases.push(release);
      const reached = new Promise<ApiCall>((resolve) => {
        const act = (call: ApiCall): Promise<void> => {
          resolve(call);
          return released;
        };
        rules.push({ match, times: 1, afterLanding: after, act });
      });
      return { reached, release };
    },
    fail(match, code, { times = 1, afterLanding = false, headers } = {}): void {
      const message = `the test proxy answered ${code}`;
      const status = { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason: REASONS[code], message };
      const act: Rule['act'] = (call, response) => {
        call.status = code;
        response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(status));
      };
      rules.push({ match, times, afterLanding, act });
    },
    cut(match, { times = 1, afterLanding = false } = {}): void {
      rules.push({ match, times, afterLanding, act: (_call, response) => isCut.add(response.destroy()) });
    },
    disconnect: () => server.closeAllConnections(),
    reset(): void {
      calls.length = 0;
      rules.length = 0;
      for (const release of releases.splice(0)) release();
    },
    async stop(): Promise<void> {
      server.close().closeAllConnections();
      agent.destroy();
      await once(server, 'close');
    },
  };
}

function matches(match: CallMatch, call: ApiCall): boolean {
  if (typeof match === 'function') return match(call);
  const { method = call.method, path = '' } = match;
  return method === call.method && (typeof path === 'string' ? call.path.includes(path) : call.path.search(path) >= 0);
}

function parseBody(body: Buffer): unknown {
  try {
    return body.length > 0 ? parseJson(body.toString()) : undefined;
  } catch {
    return body.toString();
  }
}
