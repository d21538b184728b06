import type { AddressInfo } from 'node:net';
import { messageOf } from '../api/errors.ts';
import type { FunctionDefinition } from '../function.ts';
import { openDeployment } from './deployment.ts';
import { Handler } from './handler.ts';
import { createEventServer } from './http.ts';
import { jsonLog } from './log.ts';
import { sinkCredentials } from './sink.ts';

/** The whole of a function's process. */
export function serve(definition: FunctionDefinition): void {
  function refuseToStart(cause: string): never {
    process.stderr.write(`${definition.name}: ${cause.replace(/\s*\n\s*/g, ' ')}\n`);
    process.exit(2);
  }

  start(definition, refuseToStart).catch((error) => refuseToStart(messageOf(error)));
}

async function start(definition: FunctionDefinition, refuseToStart: (cause: string) => never): Promise<void> {
  const deployment = openDeployment(definition, process.env);
  const { config, home } = deployment;
  const { instance, port, host, senders } = config;
  // Better to fail now than at the first sweep.
  sinkCredentials(config);
  const log = jsonLog(instance);
  // Neither of these is compiled unless it is asked for.
  const gate = senders && home && (await import('./authentication.ts')).senderGate(home, senders);
  const observer = Object.keys(process.env).some((variable) => variable.startsWith('OTEL_'))
    ? await (await import('../telemetry/index.ts')).startTelemetry(instance, process.env, log)
    : undefined;
  const handler = new Handler(deployment, log, observer);
  const { server, drain } = createEventServer((event, request) => handler.handle(event, request), log, gate);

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
      void drain()
        .then(observer?.stop)
        .then(() => process.stdout.write('', () => process.exit(0)));
    });
  }
}
