import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { newClusters, newUsers } from '@kubernetes/client-node/dist/config_types.js';
import type { Endpoint } from './endpoint.ts';
import { type KubeconfigFile, readKubeconfig } from './kubeconfig-file.ts';

export interface KubeconfigChoice {
  /** A path or a list of paths. Default: KUBECONFIG, then the pod's service account, then ~/.kube/config. */
  kubeconfig?: string | undefined;
  context?: string | undefined;
}

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

export function findEndpoint({ kubeconfig, context }: KubeconfigChoice): Endpoint {
  const list = kubeconfig || process.env.KUBECONFIG;
  if (list) return fromFiles(list.split(delimiter).filter(Boolean), context);
  const pod = context ? undefined : podEndpoint();
  if (pod) return pod;
  const usual = join(homedir(), '.kube', 'config');
  if (existsSync(usual)) return fromFiles([usual], context);
  throw new Error(`no cluster to connect to: KUBECONFIG is unset, no service account is mounted, and no ${usual}`);
}

/** The service account that is mounted under `root`, if this is a pod and there is one. */
export function podEndpoint(root = ''): Endpoint | undefined {
  if (!process.env.KUBERNETES_SERVICE_HOST || !process.env.KUBERNETES_SERVICE_PORT) return undefined;
  const config = new KubeConfig();
  config.loadFromCluster(root);
  const cluster = config.getCurrentCluster();
  const tokenFile: string = config.getCurrentUser()?.authProvider.config.tokenFile;
  if (!cluster || !existsSync(tokenFile)) return undefined;
  return { cluster, user: { tokenFile }, namespace: config.getContexts()[0]?.namespace?.trim() };
}

/** As kubectl merges: a missing file is passed over, and the first file to define a name or a current context wins. */
function fromFiles(paths: string[], wanted: string | undefined): Endpoint {
  const files = paths.filter((path) => existsSync(path)).map(readKubeconfig);
  if (files.length === 0) {
    if (paths.some((path) => /[\n{]/.test(path))) throw new Error('expected the path of a kubeconfig, not its text');
    throw new Error(`kubeconfig ${paths.join(delimiter)} does not exist`);
  }
  const where = `kubeconfig ${files.map((file) => file.path).join(delimiter)}`;

  function find<Entry extends { name: string }>(
    what: string,
    name: string,
    entriesOf: (file: KubeconfigFile) => Entry[] | null | undefined,
  ): [Entry, folder: string] {
    for (const file of files) {
      const entry = entriesOf(file)?.find((candidate) => candidate.name === name);
      if (entry) return [entry, dirname(file.path)];
    }
    throw new Error(`${where} has no ${what} named ${JSON.stringify(name)}`);
  }

  const name = wanted || files.map((file) => file['current-context']).find(Boolean);
  if (!name) throw new Error(`${where} has no current-context`);
  const [{ context }] = find('context', name, (file) => file.contexts);
  return {
    cluster: clusterOf(...find('cluster', context?.cluster ?? '', (file) => file.clusters)),
    user: context?.user ? userOf(...find('user', context.user, (file) => file.users)) : {},
    namespace: context?.namespace || undefined,
  };
}

type EntryOf<List extends 'clusters' | 'users'> = NonNullable<KubeconfigFile[List]>[number];

function clusterOf(entry: EntryOf<'clusters'>, folder: string): Endpoint['cluster'] {
  const [cluster] = newClusters([entry], { onInvalidEntry: 'filter' });
  if (!cluster) throw new Error(`the kubeconfig's cluster ${JSON.stringify(entry.name)} has no server`);
  return {
    ...cluster,
    caFile: within(folder, cluster.caFile),
    execConfig: entry.cluster?.extensions?.find(({ name }) => name === EXEC_EXTENSION)?.extension,
  };
}

/** The library's reading of a user, with the fields that it drops. */
function userOf(entry: EntryOf<'users'>, folder: string): Endpoint['user'] {
  const [user] = newUsers([entry]);
  const exec = entry.user?.exec ?? undefined;
  return {
    ...user,
    certFile: within(folder, user?.certFile),
    keyFile: within(folder, user?.keyFile),
    tokenFile: within(folder, entry.user?.tokenFile),
    exec: exec && /[/\\]/.test(exec.command) ? { ...exec, command: resolve(folder, exec.command) } : exec,
    impersonateUid: entry.user?.['as-uid'] ?? undefined,
    impersonateGroups: entry.user?.['as-groups'] ?? undefined,
    impersonateExtra: entry.user?.['as-user-extra'] ?? undefined,
  };
}

function within(folder: string, path: string | null | undefined): string | undefined {
  return path ? resolve(folder, path) : undefined;
}
