import { generateKeyPairSync } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject } from '../../shared/api/kind.ts';
import type { Connection } from '../../shared/connection/connection.ts';
import { connect } from '../../shared/connection/index.ts';
import { type Authority, createAuthority } from './certificates.ts';
import { type Crd, installCrds } from './crds.ts';
import { apiServerFlags, controllerManagerFlags, ETCD_FLAGS, ETCD_SOCKET } from './flags.ts';
import { certificateUser, type KubeconfigOptions, writeKubeconfig } from './kubeconfig.ts';
import type { Child } from './processes.ts';
import { findPrograms } from './programs.ts';
import { type ApplyOptions, apply, type Manifests, request } from './requests.ts';
import { createServers, onFreePort, type Servers } from './servers.ts';

const TOKEN_SECONDS = 365 * 86_400;
// The controller manager is given no port to ask, so its log must tell.
const CONTROLLER_STARTED = /Started controller|Starting .*controller|caches to sync/i;

export interface ControlPlaneOptions {
  /** Installed before the controllers start, since the garbage collector looks for new kinds only every 30 s. */
  crds?: Crd[];
  /** kube-controller-manager's, such as `garbagecollector` and `namespace`. With none, it is not started. */
  controllers?: string[] | undefined;
  /** Tried first. Default: a free one. */
  port?: number;
  /** Gives up starting. */
  signal?: AbortSignal;
}

export interface ServiceAccount {
  name: string;
  namespace: string;
}

export interface ControlPlane {
  server: string;
  /** Private, and removed on `stop`. */
  folder: string;
  /** The path of the administrator's. */
  kubeconfig: string;
  /** The administrator's. */
  connection: Connection;
  /** Trusted by every kubeconfig here, and by the API server for client certificates. */
  authority: Authority;
  apply(manifests: Manifests, options?: ApplyOptions): Promise<KubeObject[]>;
  installCrds(crds: Crd[]): Promise<void>;
  /** A new token for an account that exists. */
  tokenFor(account: ServiceAccount): Promise<string>;
  /** The path of a new kubeconfig for an account that exists. */
  kubeconfigFor(account: ServiceAccount, options?: { server?: string | undefined }): Promise<string>;
  /** Returns the new file's path. */
  writeKubeconfig(options: KubeconfigOptions): string;
  /** Kills the API server, awaits `whileDown`, and starts it again on the same port with the same data. */
  restartApiServer(whileDown?: () => unknown): Promise<void>;
  stop(): Promise<void>;
}

/** A real etcd and API server, and if asked a controller manager, reachable from this machine only. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { crds = [], controllers = [], signal } = options;
  const servers = createServers(signal);
  try {
    const plane = await startApi(servers, options.port);
    await plane.installCrds(crds);
    if (controllers.length > 0) {
      const { 'kube-controller-manager': program } = await findPrograms(['kube-controller-manager']);
      const flags = controllerManagerFlags(plane.kubeconfig, controllers);
      await servers.start(program, flags, (child) => child.hasSaid(CONTROLLER_STARTED));
    }
    signal?.throwIfAborted();
    return plane;
  } catch (error) {
    await servers.stop();
    throw error;
  }
}

async function startApi(servers: Servers, firstPort: number | undefined): Promise<ControlPlane> {
  const { folder } = servers;
  const programs = await findPrograms(['etcd', 'kube-apiserver']);
  await servers.start(programs.etcd, ETCD_FLAGS, () => existsSync(join(folder, ETCD_SOCKET)));
  const authority = await createAuthority();
  await writeServerFiles(folder, authority);
  const admin = certificateUser(await authority.issueClient('admin', ['system:masters']));

  return onFreePort(firstPort, async (port) => {
    const server = `https://127.0.0.1:${port}`;
    const write = (options: KubeconfigOptions): string =>
      writeKubeconfig(folder, authority.cert, { ...options, server: options.server ?? server });
    const kubeconfig = write({ user: admin });
    const connection = connect({ kubeconfig });
    const startApiServer = (): Promise<Child> =>
      servers.start(programs['kube-apiserver'], apiServerFlags(port), () => isReady(connection));
    let apiServer = await startApiServer();
    return {
      server,
      folder,
      kubeconfig,
      connection,
      authority,
      apply: (manifests, options) => apply(connection, manifests, options),
      installCrds: (crds) => installCrds(connection, crds),
      tokenFor: (account) => tokenFor(connection, account),
      kubeconfigFor: async (account, options) =>
        write({ ...options, namespace: account.namespace, user: { token: await tokenFor(connection, account) } }),
      writeKubeconfig: write,
      async restartApiServer(whileDown): Promise<void> {
        await apiServer.stop('SIGKILL');
        try {
          await whileDown?.();
        } finally {
          apiServer = await startApiServer();
        }
      },
      stop(): Promise<void> {
        connection.close();
        return servers.stop();
      },
    };
  });
}

async function writeServerFiles(folder: string, authority: Authority): Promise<void> {
  const { cert, key } = await authority.issueServer();
  const tokens = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
  const files = { 'ca.crt': authority.cert, 'server.crt': cert, 'server.key': key, 'tokens.key': tokens };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content, { mode: 0o600 });
}

async function isReady(connection: Connection): Promise<boolean> {
  // The default namespace is made a moment after the server calls itself ready.
  for (const path of ['/readyz', '/api/v1/namespaces/default']) {
    const answer = await connection.send({ method: 'GET', path, signal: AbortSignal.timeout(5000) }).catch(() => {});
    if (answer?.status !== 200) return false;
  }
  return true;
}

async function tokenFor(connection: Connection, { name, namespace }: ServiceAccount): Promise<string> {
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/serviceaccounts/${encodeURIComponent(name)}/token`;
  const body = { spec: { expirationSeconds: TOKEN_SECONDS } };
  return (await request<{ status: { token: string } }>(connection, 'POST', path, body)).status.token;
}
