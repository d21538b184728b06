import type { AddressInfo } from 'node:net';
import { messageOf } from '../api/errors.ts';
import type { FunctionDefinition } from '../function.ts';
import { openDeployment } from './deployment.ts';
import { Handler } from './handler.ts';
import { createEventServer } from './http.ts';
import { jsonLog } from './log.ts';
import type { Deployment } from './run.ts';

/** The whole of a function's process. */
export function serve(definition: FunctionDefinition): void {
  function refuseToStart(cause: string): never {
    process.stderr.write(`${definition.name}: ${cause.replace(/\s*\n\s*/g, ' ')}\n`);
    process.exit(2);
  }

  let deployment: Deployment;
  try {
    deployment = openDeployment(definition, process.env);
  } catch (error) {
    refuseToStart(messageOf(error));
  }
  const { instance, port, host } = deployment.config;
  const log = jsonLog(instance);
  const handler = new Handler(deployment, log);
  const { server, drain } = createEventServer((event) => handler.handle(event), log);

  const cannotListen = (error: Error): never => refuseToStart(`PORT, HOST: cannot listen: ${error.message}`);
  server.once('error', cannotListen).listen(port, host, () => {
    server.off('error', cannotListen);
    log('info', { message: 'listening', port: (server.address() as AddressInfo).port });
  });
  // One function's stray promise must not take the runs of other objects down with it.
  process.on('unhandledRejection', (error) =>
    log('error', { message: 'unhandled rejection', reason: messageOf(error) }),
  );
  let isStopping = false;
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.on(signal, () => {
      if (isStopping) return;
      isStopping = true;
      void drain().then(() => process.stdout.write('', () => process.exit(0)));
    });
  }
}
