import type { Connection } from '../../shared/connection/connection.ts';
import { programSettings } from '../cluster/index.ts';
import type { FunctionSource } from '../functions.ts';
import { type Dispatcher, type DispatchOptions, startDispatcher } from '../sandbox/dispatcher.ts';
import { launchBundle } from '../sandbox/launch.ts';
import type { Notice, Run } from '../sandbox/notice.ts';

export interface Dispatch extends Omit<Dispatcher, 'replace'> {
  /** Every run so far, as its function logged it. */
  runs: Run[];
  /** Those, and every wake-up, ring, retry and return to zero. */
  notices: Notice[];
}

interface Host {
  connection: Connection;
  bundleOf(source: FunctionSource): Promise<string>;
  kubeconfigFor(source: FunctionSource): Promise<string>;
}

/** The sandbox's dispatcher on a test cluster. */
export async function dispatch(host: Host, functions: FunctionSource[], options: DispatchOptions): Promise<Dispatch> {
  // Done now, so that a broken build fails the test at once instead of being retried as a delivery.
  await Promise.all(functions.flatMap((source) => [host.bundleOf(source), host.kubeconfigFor(source)]));
  const runs: Run[] = [];
  const notices: Notice[] = [];
  const dispatcher = await startDispatcher({
    ...options,
    functions,
    connection: host.connection,
    launch: async (source, env, onLine) =>
      launchBundle(
        [await host.bundleOf(source)],
        { KUBECONFIG: await host.kubeconfigFor(source), ...(await programSettings(source.definition)), ...env },
        onLine,
      ),
    notify(notice): void {
      notices.push(notice);
      if (notice.type === 'ran') runs.push(notice.run);
    },
  });
  return { ...dispatcher, runs, notices };
}
