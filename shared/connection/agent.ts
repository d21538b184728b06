import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import type { Endpoint } from './endpoint.ts';

/** Below the idle limit of common load balancers, which drop a socket without a word. */
const IDLE_MS = 30_000;

/**
 * Certificates go with each request, not here. Node pools sockets by certificate, so a renewed one gets new sockets
 * at once while calls in flight finish on the old.
 */
export async function createAgent(cluster: Endpoint['cluster'], pooling: http.AgentOptions): Promise<http.Agent> {
  const server = new URL(cluster.server);
  const isTls = server.protocol === 'https:';
  const name = cluster.tlsServerName || server.hostname.replace(/^\[|\]$/g, '');
  const options: https.AgentOptions = {
    ...pooling,
    rejectUnauthorized: !cluster.skipTLSVerify,
    servername: isIP(name) ? '' : name,
    // Through a tunnel, Node would check an address against the proxy's name.
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
  if (!cluster.proxyUrl) return new (isTls ? https : http).Agent({ ...options, timeout: IDLE_MS });

  const proxy = new URL(cluster.proxyUrl);
  if (proxy.protocol.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // As with kubectl, the proxy resolves the server's name. This agent's `timeout` would also end a quiet watch.
    proxy.protocol = 'socks5h:';
    return new SocksProxyAgent(proxy, options);
  }
  const { HttpProxyAgent, HttpsProxyAgent } = await import('hpagent');
  return new (isTls ? HttpsProxyAgent : HttpProxyAgent)({ ...options, timeout: IDLE_MS, proxy });
}
