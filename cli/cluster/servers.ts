import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../shared/api/errors.ts';
import { type Child, makeTempFolder, startChild } from './processes.ts';

const START_TIMEOUT_MS = 180_000;
const PORT_TRIES = 5;

// Nothing is inherited, because etcd reads settings from its environment. Collecting garbage less often saves CPU.
const SERVER_ENV = { GOGC: '400', GOMEMLIMIT: '600MiB' };

/** Go servers that share one private working folder, and end together. */
export interface Servers {
  folder: string;
  /** Rejects with the end of the server's log if it exits or never gets ready. */
  start(program: string, flags: string[], isReady: (child: Child) => boolean | Promise<boolean>): Promise<Child>;
  stop(): Promise<void>;
}

export function createServers(signal?: AbortSignal): Servers {
  const folder = makeTempFolder();
  const children: Child[] = [];
  let stopping: Promise<void> | undefined;
  return {
    folder: folder.path,
    async start(program, flags, isReady): Promise<Child> {
      if (stopping) throw new Error('the control plane has been stopped');
      const child = startChild(program, flags, { cwd: folder.path, env: SERVER_ENV });
      children.push(child);
      const end = performance.now() + START_TIMEOUT_MS;
      while (!(await isReady(child))) {
        signal?.throwIfAborted();
        if (!child.isRunning() || performance.now() > end) throw child.failure();
        await sleep(50);
      }
      return child;
    },
    stop(): Promise<void> {
      // The data is about to be deleted, so a graceful exit has nothing to save.
      stopping ??= Promise.all(children.map((child) => child.stop('SIGKILL'))).then(folder.remove);
      return stopping;
    },
  };
}

/** Another process can take a port between our finding it free and the server's binding it; then try another. */
export async function onFreePort<T>(first: number | undefined, start: (port: number) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await start((attempt === 1 && first) || (await freePort()));
    } catch (error) {
      if (attempt === PORT_TRIES || !messageOf(error).includes('address already in use')) throw error;
    }
  }
}

/** Listens on a free port of loopback, and returns it. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), 'close');
  return port;
}
