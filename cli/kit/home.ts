import { type Client, createApi } from '../../shared/api/client.ts';
import { type Cluster, httpCluster } from '../../shared/api/cluster.ts';
import { messageOf } from '../../shared/api/errors.ts';
import { isDnsLabel } from '../../shared/api/names.ts';
import { type Connection, connectTo, type Endpoint } from '../../shared/connection/index.ts';
import { findEndpoint } from '../../shared/connection/kubeconfig.ts';
import { DEFAULT_NAMESPACE } from '../manifests/manifest.ts';
import { UsageError } from '../program.ts';
import type { Flags } from './flags.ts';

const PATIENCE_MS = 30_000;

/** A cluster, as the user. A call that brings no signal of its own fails after 30 s of silence. */
export interface Reached {
  endpoint: Endpoint;
  connection: Connection;
  cluster: Cluster;
  api: Client;
}

/** The cluster that zeroloop runs in. */
export interface Home extends Reached {
  /** Of the install. */
  namespace: string;
}

/** Calls no server. */
export function openHome(flags: Flags): Home {
  const namespace = flags.zeroloopNamespace ?? (process.env.ZEROLOOP_NAMESPACE?.trim() || DEFAULT_NAMESPACE);
  checkNamespace(flags.zeroloopNamespace === undefined ? 'ZEROLOOP_NAMESPACE' : '--zeroloop-namespace', namespace);
  if (flags.namespace !== undefined) checkNamespace('--namespace', flags.namespace);
  return { ...asUsage(() => reach(findEndpoint(flags))), namespace };
}

export function reach(endpoint: Endpoint): Reached {
  const connection = connectTo(endpoint);
  const cluster = httpCluster({
    ...connection,
    send: (call) => connection.send({ ...call, signal: call.signal ?? AbortSignal.timeout(PATIENCE_MS) }),
  });
  return { endpoint, connection, cluster, api: createApi({ cluster }) };
}

export function checkNamespace(origin: string, name: string): void {
  if (isDnsLabel(name)) return;
  throw new UsageError(`${origin}: ${JSON.stringify(name)} is not a namespace's name`);
}

/** Whatever `read` throws is the user's to mend. */
export function asUsage<T>(read: () => T, origin?: string): T {
  try {
    return read();
  } catch (error) {
    throw new UsageError(origin ? `${origin}: ${messageOf(error)}` : messageOf(error));
  }
}
