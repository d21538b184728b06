import { accessSync, constants } from 'node:fs';
import type { Cluster, User } from '@kubernetes/client-node';

export interface ExecPlugin {
  command: string;
  apiVersion?: string | null | undefined;
  args?: string[] | null | undefined;
  env?: { name: string; value: string }[] | null | undefined;
  provideClusterInfo?: boolean | null | undefined;
  interactiveMode?: string | null | undefined;
}

/** Where an API server is and who we are to it, from a kubeconfig or from memory. As there, `...Data` is base64. */
export interface Endpoint {
  cluster: Omit<Cluster, 'name' | 'skipTLSVerify'> & {
    skipTLSVerify?: boolean;
    /** Handed to an exec plugin that asks about the cluster. */
    execConfig?: unknown;
  };
  user: Omit<User, 'name' | 'exec' | 'authProvider'> & {
    tokenFile?: string | undefined;
    exec?: ExecPlugin | undefined;
    authProvider?: { name: string; config?: Record<string, unknown> | null | undefined } | undefined;
    impersonateUid?: string | undefined;
    impersonateGroups?: string[] | undefined;
    impersonateExtra?: Record<string, string[]> | undefined;
  };
  namespace?: string | undefined;
}

const AUTH_PROVIDERS = ['oidc', 'gcp', 'azure'];

/** Refuses at start what could only fail at each request. URLs are never quoted: they may hold a password. */
export function checkEndpoint({ cluster, user }: Endpoint): void {
  const server = urlOf('server', cluster.server, ['https', 'http']);
  if (server.username || server.password) throw new Error('the server URL must not hold a user name or password');
  if (cluster.proxyUrl) urlOf('proxy-url', cluster.proxyUrl, ['http', 'https', 'socks5', 'socks5h']);

  const sendsSecret = user.token || user.tokenFile || user.username || user.exec || user.authProvider;
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(server.hostname) && !cluster.proxyUrl;
  if (server.protocol === 'http:' && sendsSecret && !isLoopback && !cluster.skipTLSVerify) {
    throw new Error(`credentials would reach ${server.host} unencrypted: use https, or set insecure-skip-tls-verify`);
  }
  if (Boolean(user.certData || user.certFile) !== Boolean(user.keyData || user.keyFile)) {
    throw new Error('a client certificate and its key must be given together');
  }
  if (user.authProvider && !AUTH_PROVIDERS.includes(user.authProvider.name)) {
    throw new Error(`auth-provider must be one of ${AUTH_PROVIDERS.join(', ')}`);
  }
  if (user.exec?.interactiveMode === 'Always') throw new Error('the exec plugin needs a terminal, and there is none');
  if (!user.impersonateUser && (user.impersonateUid || user.impersonateGroups?.length || user.impersonateExtra)) {
    throw new Error('as-uid, as-groups and as-user-extra need "as"');
  }
  checkReadable('certificate-authority', cluster.caFile);
  checkReadable('client-certificate', user.certFile);
  checkReadable('client-key', user.keyFile);
  checkReadable('tokenFile', user.tokenFile);
}

function urlOf(field: string, text: string, schemes: string[]): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.hostname && schemes.includes(url.protocol.slice(0, -1))) return url;
  throw new Error(`${field} must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}`);
}

function checkReadable(field: string, file: string | undefined): void {
  try {
    if (file) accessSync(file, constants.R_OK);
  } catch (error) {
    // Not the path: people paste the credential itself into these fields.
    throw new Error(`the file that ${field} names cannot be read (${codeOf(error)})`);
  }
}

/** A system error's code, for when its message may quote a credential. */
export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : 'unknown error';
}
