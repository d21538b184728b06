import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { codeOf, type Endpoint } from './endpoint.ts';

/** What a request presents, and whom it trusts. */
export interface Credentials {
  headers: Record<string, string | string[]>;
  tls: Pick<RequestOptions, 'ca' | 'cert' | 'key'>;
  expiresAt: number;
}

/** What a plugin or an identity provider hands out. */
export interface Issued {
  token?: string | undefined;
  tls?: { cert: string; key: string } | undefined;
  expiresAt: number;
}

/** Fetches a new credential. `wasRefused` says that the server turned the last one down. */
export type Issuer = (wasRefused: boolean) => Promise<Issued>;

export interface CredentialCache {
  /** Calls that overlap share one fetch. Pass credentials that got a 401 to have them replaced. */
  get(refused?: Credentials): Promise<Credentials>;
}

/** The kubelet replaces a token minutes before it expires, at the latest. */
const REREAD_FILES_MS = 60_000;

export function cacheCredentials(endpoint: Endpoint, closed: AbortSignal): CredentialCache {
  const config = new KubeConfig();
  const { exec, authProvider, ...user } = endpoint.user;
  const isOidc = authProvider?.name === 'oidc';
  config.loadFromClusterAndUser(
    // Only credentials are taken from the library; with these two overrides it has no say in the transport.
    { ...endpoint.cluster, name: 'cluster', skipTLSVerify: true, proxyUrl: undefined },
    { ...user, name: 'user', authProvider: isOidc ? undefined : authProvider },
  );

  let issuer: Issuer | undefined;
  let issued: Issued | undefined;
  let current: Credentials | undefined;
  let fetching: Promise<Credentials> | undefined;

  async function issue(wasRefused: boolean): Promise<Issued | undefined> {
    if (user.tokenFile) return { token: readToken(user.tokenFile), expiresAt: Number.POSITIVE_INFINITY };
    if (user.token) return undefined;
    if (exec) issuer ??= (await import('./exec-plugin.ts')).execIssuer(exec, endpoint.cluster, closed);
    else if (isOidc) issuer ??= (await import('./oidc.ts')).oidcIssuer(authProvider.config ?? {}, closed);
    if (wasRefused || !issued || issued.expiresAt <= Date.now()) issued = await issuer?.(wasRefused);
    return issued;
  }

  async function fetch(wasRefused: boolean): Promise<Credentials> {
    const { headers, tls } = await fromLibrary(config);
    const fresh = await issue(wasRefused);
    if (fresh?.token) headers.Authorization = `Bearer ${fresh.token}`;
    current = {
      headers: { ...headers, ...impersonation(endpoint.user) },
      tls: { ...tls, ...fresh?.tls },
      expiresAt: Math.min(Date.now() + REREAD_FILES_MS, fresh?.expiresAt ?? Number.POSITIVE_INFINITY),
    };
    return current;
  }

  return {
    async get(refused): Promise<Credentials> {
      const wasRefused = refused !== undefined && refused === current;
      if (!fetching && current && !wasRefused && current.expiresAt > Date.now()) return current;
      fetching ??= fetch(wasRefused).finally(() => {
        fetching = undefined;
      });
      return fetching;
    },
  };
}

async function fromLibrary(config: KubeConfig): Promise<Pick<Credentials, 'headers' | 'tls'>> {
  const headers: Credentials['headers'] = {};
  const options: RequestOptions = { headers };
  try {
    await config.applyToHTTPSOptions(options);
  } catch (error) {
    // Its messages quote a provider's command line and output.
    const provider = config.getCurrentUser()?.authProvider?.name;
    if (provider) throw new Error(`the ${provider} auth-provider could not renew its token`);
    throw new Error(`a certificate or key file cannot be read (${codeOf(error)})`);
  }
  if (options.auth) headers.Authorization ??= `Basic ${Buffer.from(options.auth).toString('base64')}`;
  if (typeof headers.Authorization === 'string') headers.Authorization = headers.Authorization.trim();
  return { headers, tls: { ca: options.ca, cert: options.cert, key: options.key } };
}

function readToken(file: string): string {
  const token = readFileSync(file, 'utf8').trim();
  if (!token) throw new Error(`the token file ${file} is empty`);
  return token;
}

/** The library sends only the user's name. */
function impersonation({
  impersonateUid,
  impersonateGroups,
  impersonateExtra,
}: Endpoint['user']): Credentials['headers'] {
  const headers: Credentials['headers'] = {};
  if (impersonateUid) headers['Impersonate-Uid'] = impersonateUid;
  if (impersonateGroups?.length) headers['Impersonate-Group'] = impersonateGroups;
  for (const [key, values] of Object.entries(impersonateExtra ?? {})) {
    headers[`Impersonate-Extra-${encodeURIComponent(key)}`] = values;
  }
  return headers;
}
