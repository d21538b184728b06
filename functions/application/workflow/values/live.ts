import type { KubeObject } from 'zeroloop';
import type { Clusters, Rendered, RenderedObject } from '../../model.ts';
import type { Fields } from '../step.ts';

/** A delivered component's live objects, as `valueFrom` sees them. */
export async function liveFields({ workload, extras }: Rendered, clusters: Pick<Clusters, 'live'>): Promise<Fields> {
  const read = ({
    cluster,
    manifest: { apiVersion, kind, metadata },
  }: RenderedObject): Promise<KubeObject | undefined> =>
    clusters.live({ cluster, apiVersion, kind, namespace: metadata.namespace, name: metadata.name });
  const outputs = await Promise.all(extras.map(async (extra) => [extra.key, await read(extra)]));
  return { output: workload && (await read(workload)), outputs: Object.fromEntries(outputs) };
}
