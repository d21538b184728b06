import type { Agent, IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAgent } from './agent.ts';
import type { Connection, HttpCall } from './connection.ts';
import { type Credentials, cacheCredentials } from './credentials.ts';
import { checkEndpoint, type Endpoint } from './endpoint.ts';
import { exchange, textOf } from './exchange.ts';
import { slowStart } from './slow-start.ts';
import { throttleDelay } from './throttle.ts';

const MAX_SOCKETS = 32;

export function connectTo(endpoint: Endpoint): Connection {
  checkEndpoint(endpoint);
  const url = new URL(endpoint.cluster.server);
  const prefix = url.pathname.replace(/\/+$/, '');
  const closing = new AbortController();
  const credentials = cacheCredentials(endpoint, closing.signal);
  const paced = slowStart();
  // A watch holds its socket for minutes, so streams stay outside the bounded pool.
  const agents: { pool?: Promise<Agent>; streams?: Promise<Agent> } = {};

  async function attempt(call: HttpCall, use: keyof typeof agents, presented: Credentials): Promise<IncomingMessage> {
    const { method, signal } = call;
    agents[use] ??= createAgent(endpoint.cluster, use === 'pool' ? { keepAlive: true, maxSockets: MAX_SOCKETS } : {});
    const agent = await agents[use];
    signal?.throwIfAborted();
    closing.signal.throwIfAborted();
    const headers = { 'User-Agent': 'zeroloop', ...call.headers, ...presented.headers };
    return exchange(url, { ...presented.tls, agent, method, path: prefix + call.path, headers, signal }, call.body);
  }

  /** A 401 or a 429 is given before the request has any effect, so writes too may be sent again. */
  async function open(call: HttpCall, use: keyof typeof agents): Promise<IncomingMessage> {
    let refused: Credentials | undefined;
    const delays: number[] = [];
    for (;;) {
      const presented = await credentials.get(refused);
      const response = await attempt(call, use, presented);
      if (response.statusCode === 401 && !refused) {
        refused = presented;
        response.resume();
        continue;
      }
      if (response.statusCode !== 429) return response;
      const delay = throttleDelay(response.headers['retry-after'], delays, Date.now());
      if (delay === undefined) return response;
      delays.push(delay);
      response.resume();
      await sleep(delay, undefined, { signal: call.signal });
    }
  }

  return {
    server: url.origin + prefix,
    namespace: endpoint.namespace,
    send: (call) =>
      unlessAborted(call.signal, () =>
        paced(async () => {
          const response = await open(call, 'pool');
          return { status: response.statusCode ?? 0, body: await textOf(response) };
        }),
      ),
    stream: (call) => unlessAborted(call.signal, () => open(call, 'streams')),
    close(): void {
      closing.abort(new Error('the connection is closed'));
      for (const agent of Object.values(agents)) agent.then((made) => made.destroy(), ignore);
    },
  };
}

function ignore(): void {}

/** Node reports no abort while a request waits for a socket, and a credential fetch is shared with other calls. */
function unlessAborted<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  if (!signal) return work();
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}
