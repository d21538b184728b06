import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { KeyPair } from './certificates.ts';

export interface KubeconfigOptions {
  /** A kubeconfig's `user` entry, such as `{ token }`. */
  user: object;
  namespace?: string | undefined;
  /** Default: the API server. */
  server?: string | undefined;
}

/** Writes a new, self-contained file in `folder`, and returns its path. */
export function writeKubeconfig(folder: string, ca: string, options: KubeconfigOptions & { server: string }): string {
  const { server, user, namespace = 'default' } = options;
  const name = 'zeroloop';
  const path = join(folder, `kubeconfig-${randomUUID().slice(0, 8)}`);
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  };
  writeFileSync(path, stringify(config, { lineWidth: 0 }), { mode: 0o600 });
  return path;
}

/** The `user` entry for a client certificate. */
export function certificateUser({ cert, key }: KeyPair): object {
  return { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) };
}
