import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { serveOnLoopback } from './loopback.ts';
import type { Traffic } from './traffic.ts';

/** A function's process, listening. */
export interface Instance {
  url: string;
  /** Resolves, however the process ends, with how it did. */
  ended: Promise<string>;
  /** Sends SIGTERM and waits. */
  stop(): Promise<unknown>;
}

export type Lifecycle = { type: 'woke'; startMs: number } | { type: 'slept' } | { type: 'crashed'; how: string };

export interface ActivatorOptions {
  launch(): Promise<Instance>;
  idleMs: number;
  traffic: Traffic;
  notify(change: Lifecycle): void;
}

export interface Activator {
  /** Stays the same, and answers, whether or not a process is running. */
  url: string;
  /** A process exists, if only one that is starting or stopping. */
  isAwake(): boolean;
  /** The next request gets a new process. The old one finishes those that it has. */
  sleep(): void;
  stop(): Promise<void>;
}

/** Knative Serving's part: holds a request while it starts the function, and stops the function when it is idle. */
export async function startActivator({ launch, idleMs, traffic, notify }: ActivatorOptions): Promise<Activator> {
  let current: Promise<Instance> | undefined;
  const stopping = new Set<Promise<void>>();
  let requests = 0;
  let idleTimer: NodeJS.Timeout | undefined;
  let closed = false;

  function wake(): Promise<Instance> {
    const began = performance.now();
    const starting = launch();
    starting.then(
      async (instance) => {
        notify({ type: 'woke', startMs: Math.round(performance.now() - began) });
        const how = await instance.ended;
        if (current !== starting) return;
        current = undefined;
        notify({ type: 'crashed', how });
      },
      () => {
        if (current === starting) current = undefined;
      },
    );
    return starting;
  }

  function sleep(): void {
    if (!current) return;
    const stopped: Promise<void> = current
      .then(async (instance) => {
        await instance.stop();
        if (!current) notify({ type: 'slept' });
      })
      // The request that started it has been told why it did not start.
      .catch(() => {})
      .finally(() => stopping.delete(stopped));
    stopping.add(stopped);
    current = undefined;
  }

  const server = await serveOnLoopback((request, response) =>
    traffic.during(async () => {
      clearTimeout(idleTimer);
      requests++;
      try {
        if (closed) throw new Error('the sandbox is stopping');
        current ??= wake();
        await forward(request, response, (await current).url);
      } finally {
        if (--requests === 0 && !closed) idleTimer = setTimeout(sleep, idleMs);
      }
    }),
  );

  return {
    url: server.url,
    isAwake: () => current !== undefined || stopping.size > 0,
    sleep,
    async stop(): Promise<void> {
      closed = true;
      clearTimeout(idleTimer);
      sleep();
      await Promise.all([server.close(), ...stopping]);
    },
  };
}

async function forward(request: IncomingMessage, response: ServerResponse, url: string): Promise<void> {
  const { method, url: path, headers } = request;
  const outgoing = httpRequest(url, { method, path, headers });
  // A function may answer, as it does to a body that is too large, and hang up before all of it has been sent.
  outgoing.on('error', () => request.resume());
  request.on('error', (error) => outgoing.destroy(error));
  if (request.destroyed) outgoing.destroy(new Error('the sender hung up'));
  request.pipe(outgoing);
  const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
  await pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers));
}
