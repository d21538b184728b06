import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../shared/api/errors.ts';
import { jsonLog } from '../../shared/runtime/log.ts';
import { UsageError } from '../program.ts';
import { startRelay } from './relay.ts';
import type { RelaySettings } from './settings.ts';

/** Runs the relay and its health routes, until SIGTERM or Ctrl-C. */
export async function serveRelay(settings: RelaySettings): Promise<void> {
  const log = jsonLog(settings.instance);
  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  const server = createServer().listen(settings.port, settings.host);
  await once(server, 'listening').catch((error) => {
    throw new UsageError(`PORT, HOST: cannot listen: ${messageOf(error)}`);
  });
  const relay = startRelay(settings, log);
  server.on('request', (request, response) => {
    const [status, text] = answerTo(request.url?.split('?', 1)[0], relay.unwatched());
    response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`);
  });
  log('info', { message: 'listening', port: (server.address() as AddressInfo).port });

  await signalled;
  await relay.stop();
  server.close().closeAllConnections();
  log('info', { message: 'stopped' });
}

function answerTo(path: string | undefined, unwatched: string[]): [status: number, text: string] {
  // A restart would mend nothing that the watches' own retries do not.
  if (path === '/health/liveness') return [200, 'ok'];
  if (path !== '/health/readiness') return [404, 'the relay serves /health/liveness and /health/readiness'];
  return unwatched.length > 0 ? [503, `not watching ${unwatched.join(', ')}`] : [200, 'ok'];
}
