import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { messageOf } from '../../shared/api/errors.ts';
import { listenOnLoopback } from '../cluster/index.ts';

export interface LoopbackServer {
  url: string;
  close(): Promise<void>;
}

/** A handler that throws answers 502, as Knative's proxies do when what is behind them is down. */
export async function serveOnLoopback(
  handle: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): Promise<LoopbackServer> {
  const server = createServer((request, response) => {
    handle(request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(502, { 'content-type': 'text/plain' }).end(`${messageOf(error)}\n`);
    });
  });
  return {
    url: `http://127.0.0.1:${await listenOnLoopback(server)}`,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
