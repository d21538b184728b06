import type { ApiRequest, Cluster } from '../../shared/api/cluster.ts';

declare const harmless: unique symbol;

/** A cluster that cannot be written to. A preview holds no other kind. */
export type DryRunCluster = Cluster & { readonly [harmless]: true };

/** Lets reads through, and turns everything else into a dry run, whatever the caller asked for. */
export function dryRunOnly(cluster: Cluster): DryRunCluster {
  const guarded: Cluster = {
    request: (request, signal) => cluster.request(isRead(request) ? request : asDryRun(request), signal),
    describe: (path, signal) => cluster.describe(path, signal),
  };
  return guarded as DryRunCluster;
}

function isRead({ verb }: ApiRequest): boolean {
  return verb === 'get' || verb === 'list';
}

function asDryRun(request: ApiRequest): ApiRequest {
  // Once a DELETE has a body, the server ignores its query and really deletes.
  const body = request.verb === 'delete' ? { body: { ...request.body, dryRun: ['All'] } } : {};
  return { ...request, ...body, query: { ...request.query, dryRun: 'All' } };
}
