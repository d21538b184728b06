import { readFileSync } from 'node:fs';
import { httpCluster } from '../api/cluster.ts';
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
  let home: Connection | undefined;
  const openHome = (): Connection => {
    home ??= connectBy(env, 'KUBECONFIG');
    return home;
  };
  const objects = env.ZEROLOOP_OBJECTS_KUBECONFIG ? connectBy(env, 'ZEROLOOP_OBJECTS_KUBECONFIG') : openHome();
  const alarms = config.alarmSink && {
    cluster: httpCluster(openHome()),
    namespace: config.alarmNamespace ?? openHome().namespace ?? 'default',
  };
  const connections = new Map<OtherCluster, Connection>();
  for (const other of definition.clusters ?? []) {
    const user = other.impersonate && (config.own.get(other.impersonate) as string | undefined);
    connections.set(other, connectBy(env, env[other.variable] ? other.variable : 'KUBECONFIG', user));
  }
  const problem = definition.checkSetup?.({
    namespaces: config.namespaces,
    isElsewhere: (other) => connections.get(other)?.server !== objects.server,
  });
  if (problem) throw new Error(problem);
  const others = new Map([...connections].map(([other, connection]) => [other, httpCluster(connection)]));
  return { definition, config, objects: httpCluster(objects), others, connect: remoteClusters(), alarms };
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
