import { type Cluster, httpCluster } from '../api/cluster.ts';
import type { Endpoint } from '../connection/endpoint.ts';
import { connectTo } from '../connection/transport.ts';
import type { ClusterAccess } from '../function.ts';

const MOST_KEPT = 64;

/** Keeps the connections, and with them the discovery, of the clusters used last. */
export function remoteClusters(): (access: ClusterAccess) => Cluster {
  const kept = new Map<string, Cluster>();
  return (access) => {
    const endpoint = endpointOf(access);
    const key = JSON.stringify(endpoint);
    const cluster = kept.get(key) ?? httpCluster(connectTo(endpoint));
    kept.delete(key);
    kept.set(key, cluster);
    // Not closed, since a run may still be using it: its sockets end once they are idle.
    const [oldest] = kept.keys();
    if (oldest && kept.size > MOST_KEPT) kept.delete(oldest);
    return cluster;
  };
}

/** Field by field, so that data from a cluster can never name a file or a command. */
function endpointOf({ server, ca, insecure, proxyUrl, token, cert, key }: ClusterAccess): Endpoint {
  const base64 = (pem: string | undefined): string | undefined => pem && Buffer.from(pem).toString('base64');
  return {
    cluster: { server, caData: base64(ca), skipTLSVerify: insecure === true, proxyUrl },
    user: { token, certData: base64(cert), keyData: base64(key) },
  };
}
