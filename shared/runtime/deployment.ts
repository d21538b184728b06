import { readFileSync } from 'node:fs';
import { type Cluster, httpCluster } from '../api/cluster.ts';
import { messageOf } from '../api/errors.ts';
import type { Connection } from '../connection/connection.ts';
import { findEndpoint } from '../connection/kubeconfig.ts';
import { connectTo } from '../connection/transport.ts';
import type { FunctionDefinition } from '../function.ts';
import type { OtherCluster } from '../setup.ts';
import { type Environment, readConfig } from './config.ts';
import { remoteClusters } from './remote-clusters.ts';
import type { Deployment } from './run.ts';

const POD_NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

/** Reads the settings and kubeconfigs, without calling any server. Throws one line that names the variable. */
export function openDeployment(definition: FunctionDefinition, env: Environment): Deployment {
  const config = readConfig(definition, env, podNamespace());
  // Clusters that are the same share their sockets and their discovery.
  const opened = new Map<string, { connection: Connection; cluster: Cluster }>();
  const open = (wanted: string, user?: string): { connection: Connection; cluster: Cluster } => {
    const variable = env[wanted] ? wanted : 'KUBECONFIG';
    const id = JSON.stringify([env[variable] || '', user]);
    const connection = opened.get(id)?.connection ?? connectBy(env, variable, user);
    const entry = opened.get(id) ?? { connection, cluster: httpCluster(connection) };
    opened.set(id, entry);
    return entry;
  };
  const openOther = ({ variable, impersonate }: OtherCluster): ReturnType<typeof open> =>
    open(variable, impersonate && (config.own.get(impersonate) as string | undefined));

  const objects = open('ZEROLOOP_OBJECTS_KUBECONFIG');
  const home = (config.alarmSink ?? config.senders) && open('KUBECONFIG');
  const alarms = config.alarmSink &&
    home && {
      cluster: home.cluster,
      namespace: config.alarmNamespace ?? home.connection.namespace ?? 'default',
    };
  const others = new Map(definition.clusters?.map((other) => [other, openOther(other).cluster]));
  const problem = definition.checkSetup?.({
    namespaces: config.namespaces,
    isElsewhere: (other) => openOther(other).connection.server !== objects.connection.server,
  });
  if (problem) throw new Error(problem);
  return {
    definition,
    config,
    objects: objects.cluster,
    others,
    connect: remoteClusters(),
    alarms,
    home: home?.cluster,
  };
}

function connectBy(env: Environment, variable: string, impersonateUser?: string): Connection {
  try {
    const endpoint = findEndpoint({ kubeconfig: env[variable] || undefined });
    return connectTo(impersonateUser ? { ...endpoint, user: { ...endpoint.user, impersonateUser } } : endpoint);
  } catch (error) {
    throw new Error(`${variable}: ${messageOf(error)}`);
  }
}

function podNamespace(): string | undefined {
  try {
    return readFileSync(POD_NAMESPACE_FILE, 'utf8').trim();
  } catch {
    return undefined;
  }
}
