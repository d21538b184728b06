import type { Connection } from './connection.ts';
import { findEndpoint, type KubeconfigChoice } from './kubeconfig.ts';
import { connectTo } from './transport.ts';

export type { Connection } from './connection.ts';
export type { Endpoint } from './endpoint.ts';
export { connectTo };

/** Reads the configuration now, and opens sockets on first use. Throws one line that holds no credential. */
export function connect(options: KubeconfigChoice = {}): Connection {
  return connectTo(findEndpoint(options));
}
