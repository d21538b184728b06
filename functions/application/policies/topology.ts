import * as z from 'zod/mini';
import { ApplicationError, type Clusters, LOCAL } from '../model.ts';
import { parseProperties } from '../properties.ts';
import type { Placement, PolicyEffects, PolicyType } from './policy.ts';

const Properties = z.strictObject({
  clusters: z.nullish(z.array(z.string())),
  clusterLabelSelector: z.nullish(z.record(z.string(), z.string())),
  allowEmpty: z.nullish(z.boolean()),
  namespace: z.nullish(z.string()),
});

export const topology: PolicyType = {
  unsupported: (properties, path) =>
    'clusterSelector' in properties
      ? [{ path: `${path}.properties.clusterSelector`, what: 'the old name of clusterLabelSelector' }]
      : [],

  parse(properties, path): PolicyEffects {
    const spec = parseProperties(Properties, properties, path);
    return {
      async place(clusters): Promise<Placement[]> {
        const names = await chosenClusters(spec, clusters, `${path}.properties`);
        return names.map((cluster) => ({ cluster, namespace: spec.namespace || undefined }));
      },
    };
  },
};

async function chosenClusters(spec: z.infer<typeof Properties>, clusters: Clusters, path: string): Promise<string[]> {
  if (spec.clusters) {
    if (spec.clusters.every((name) => name === LOCAL)) return spec.clusters;
    const known = new Set((await clusters.list()).map(({ name }) => name));
    const unknown = spec.clusters.find((name) => !known.has(name));
    if (unknown !== undefined) throw new ApplicationError(`${path}.clusters: cluster "${unknown}" is not registered`);
    return spec.clusters;
  }
  if (!spec.clusterLabelSelector) return [LOCAL];
  const wanted = Object.entries(spec.clusterLabelSelector);
  const matches = (await clusters.list()).filter(({ labels }) => wanted.every(([key, value]) => labels[key] === value));
  if (matches.length === 0 && !spec.allowEmpty) {
    throw new ApplicationError(`${path}.clusterLabelSelector: no cluster has these labels`);
  }
  return matches.map(({ name }) => name);
}
