import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { HttpAnswer, HttpCall } from '../../../shared/connection/connection.ts';
import { listenOnLoopback } from '../../cluster/index.ts';
import type { FunctionSource } from '../../functions.ts';
import type { TestCluster } from '../cluster.ts';
import type { RunningFunction } from '../running-function.ts';
import { type Sink, startSink } from '../sink.ts';

/** `undefined` breaks the connection. */
export type Interceptor = (call: HttpCall) => Promise<HttpAnswer | undefined>;

/** Two warm processes of one function, and what surrounds them: a proxy, a sink, a clock and a token. */
export interface Rig {
  cluster: TestCluster;
  source: FunctionSource;
  sink: Sink;
  intercept: Interceptor;
  /** Passes a call on, with the caller's own token. */
  forward(call: HttpCall): Promise<HttpAnswer>;
  /** Started if it is not running. */
  instance(index: 0 | 1): Promise<RunningFunction>;
  kill(index: 0 | 1): Promise<void>;
  setClock(now: Date): void;
  /** Replaces the token file. Every earlier token is refused from then on. */
  rotateToken(): Promise<void>;
  stop(): Promise<void>;
}

export async function startRig(cluster: TestCluster, source: FunctionSource): Promise<Rig> {
  const plane = cluster.controlPlane;
  const { name } = source.definition;
  const [clockFile, tokenFile] = [join(plane.folder, `${name}.clock`), join(plane.folder, `${name}.token`)];
  const agent = new Agent({ ca: plane.authority.cert, keepAlive: true });
  const instances: (Promise<RunningFunction> | undefined)[] = [];
  let token = '';

  const server = createServer(await plane.authority.issueServer(), (incoming, response) => {
    readCall(incoming)
      .then((call) => rig.intercept(call))
      .then((answer) => {
        if (!answer) return response.destroy();
        // A 429 is sent again at once, so that no run waits on real time.
        return response
          .writeHead(answer.status, { 'content-type': 'application/json', 'retry-after': '0' })
          .end(answer.body);
      })
      .catch(() => response.destroy());
  });
  server.keepAliveTimeout = 0;
  const url = `https://127.0.0.1:${await listenOnLoopback(server)}`;
  const sink = await startSink();
  const env = {
    KUBECONFIG: plane.writeKubeconfig({ server: url, user: { tokenFile } }),
    K_SINK: sink.url,
    ZEROLOOP_FANOUT_RATE: '10000',
    NODE_OPTIONS: `--import=${clockFrom(clockFile)}`,
  };

  const rig: Rig = {
    cluster,
    source,
    sink,
    intercept: async () => undefined,
    async forward({ method, path, headers, body }): Promise<HttpAnswer> {
      if (headers?.authorization !== `Bearer ${token}`) return refusal(401, 'Unauthorized');
      const answer = await new Promise<IncomingMessage>((resolve, reject) => {
        request(plane.server, { method, path, headers, agent }, resolve).on('error', reject).end(body);
      });
      return { status: answer.statusCode ?? 502, body: await text(answer) };
    },
    instance(index): Promise<RunningFunction> {
      const running = instances[index] ?? cluster.run(source, { env });
      instances[index] = running;
      return running;
    },
    async kill(index): Promise<void> {
      const running = instances[index];
      instances[index] = undefined;
      await (await running)?.kill();
    },
    setClock: (now) => replaceFile(clockFile, String(now.getTime())),
    async rotateToken(): Promise<void> {
      token = await plane.tokenFor({ name, namespace: 'zeroloop' });
      replaceFile(tokenFile, token);
    },
    async stop(): Promise<void> {
      await Promise.allSettled([rig.kill(0), rig.kill(1), sink.stop()]);
      server.close().closeAllConnections();
      agent.destroy();
      await once(server, 'close');
    },
  };
  await rig.rotateToken();
  return rig;
}

export function refusal(code: number, reason: string): HttpAnswer {
  const message = `the fault campaign answered ${code}`;
  return { status: code, body: JSON.stringify({ apiVersion: 'v1', kind: 'Status', code, reason, message }) };
}

async function readCall(incoming: IncomingMessage): Promise<HttpCall> {
  const { host: _host, connection: _connection, 'accept-encoding': _encoding, ...headers } = incoming.headers;
  return {
    method: incoming.method as HttpCall['method'],
    path: incoming.url ?? '/',
    headers: headers as Record<string, string>,
    body: (await text(incoming)) || undefined,
  };
}

function replaceFile(path: string, content: string): void {
  writeFileSync(`${path}.next`, content, { mode: 0o600 });
  renameSync(`${path}.next`, path);
}

/** A module to preload, which lets the clock of a running process be set. Its timers stay real. */
function clockFrom(file: string): string {
  const source = `
    import { readFileSync } from 'node:fs';
    const RealDate = Date;
    const now = () => Number(readFileSync(${JSON.stringify(file)}, 'utf8'));
    globalThis.Date = new Proxy(RealDate, {
      construct: (_, args, target) => Reflect.construct(RealDate, args.length > 0 ? args : [now()], target),
      get: (_, name) => (name === 'now' ? now : RealDate[name]),
    });`;
  return `data:text/javascript,${encodeURIComponent(source)}`;
}
