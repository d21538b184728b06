import { readFileSync } from 'node:fs';
import { httpCluster } from '../api/cluster.ts';
import { messageOf } from '../api/errors.ts';
import type { Connection } from '../connection/connection.ts';
import { connect } from '../connection/index.ts';
import type { FunctionDefinition } from '../function.ts';
import { type Environment, readConfig } from './config.ts';
import type { Deployment } from './run.ts';

const POD_NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

/** Reads the settings and kubeconfigs, without calling any server. Throws one line that names the variable. */
export function openDeployment(definition: FunctionDefinition, env: Environment): Deployment {
  const config = readConfig(definition, env);
  let home: Connection | undefined;
  const openHome = (): Connection => {
    home ??= connectBy(env, 'KUBECONFIG');
    return home;
  };
  const objects = env.ZEROLOOP_OBJECTS_KUBECONFIG ? connectBy(env, 'ZEROLOOP_OBJECTS_KUBECONFIG') : openHome();
  const alarms = config.alarmSink && {
    cluster: httpCluster(openHome()),
    namespace: config.alarmNamespace ?? podNamespace() ?? openHome().namespace ?? 'default',
  };
  return { definition, config, objects: httpCluster(objects), alarms };
}

function connectBy(env: Environment, variable: string): Connection {
  try {
    return connect({ kubeconfig: env[variable] || undefined });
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
