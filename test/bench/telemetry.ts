import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { bundleFunction } from '../../cli/build/bundle.ts';
import { listenOnLoopback } from '../../cli/cluster/index.ts';
import { Cluster } from '../../functions/remedy/kinds.ts';
import { median, printTable, rounds } from './support/figures.ts';
import { memberCluster } from './support/objects.ts';
import { sourceOf, withCluster } from './support/rig.ts';
import { coldStart, type Start } from './support/start.ts';

const source = sourceOf('remedy');

/** What telemetry adds to a cold start. It has no target. */
export function measure(): Promise<string[]> {
  return withCluster([source], async (cluster) => {
    const { name } = (await cluster.api.create(Cluster, memberCluster('member'))).metadata;
    const file = join(cluster.controlPlane.folder, 'remedy.js');
    await bundleFunction(source.entry, file);
    const env = { HOST: '127.0.0.1', PORT: '0', KUBECONFIG: await cluster.kubeconfigFor(source) };
    const collector = createServer((request, response) => request.resume().on('end', () => response.end()));
    const OTEL_EXPORTER_OTLP_ENDPOINT = `http://127.0.0.1:${await listenOnLoopback(collector)}`;
    const starts: Record<'off' | 'on', Start[]> = { off: [], on: [] };
    try {
      for (let round = 0; round < rounds(); round++) {
        starts.off.push(await coldStart(file, env, { name }));
        starts.on.push(await coldStart(file, { ...env, OTEL_EXPORTER_OTLP_ENDPOINT }, { name }));
      }
    } finally {
      await once(collector.close(), 'close');
    }
    printTable(
      ['Telemetry', 'Time', 'CPU time', 'Resident'],
      Object.entries(starts).map(([label, each]) => {
        const of = (figure: keyof Start): number => median(each.map((start) => start[figure]));
        return [label, `${of('ms').toFixed(0)} ms`, `${of('cpuMs').toFixed(0)} ms`, `${of('mib').toFixed(1)} MiB`];
      }),
    );
    return [];
  });
}
