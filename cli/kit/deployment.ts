import { findEndpoint } from '../../shared/connection/kubeconfig.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import type { Config, Environment } from '../../shared/runtime/config.ts';
import { remoteClusters } from '../../shared/runtime/remote-clusters.ts';
import type { Deployment } from '../../shared/runtime/run.ts';
import type { OtherCluster } from '../../shared/setup.ts';
import type { FunctionSource } from '../functions.ts';
import { UsageError } from '../program.ts';
import { clusterName, clusterTitle, type Flags, kubeconfigFlag, OBJECTS_KUBECONFIG } from './flags.ts';
import { asUsage, type Home, openHome, type Reached, reach } from './home.ts';
import { type InstalledFunction, installedFunctions, pickInstalled } from './installed.ts';
import { checkedConfig, onlySettings, settingsOf } from './settings.ts';

/** A function's settings, and the way to its clusters from this machine. */
export interface Situation {
  home: Home;
  /** Absent if it is not installed. The settings are then the caller's own variables. */
  installed: InstalledFunction | undefined;
  config: Config;
  /** The cluster of a kubeconfig variable. Throws a `UsageError` if only the pod has that kubeconfig. */
  reach(variable: string): Reached;
}

export interface DeploymentOptions {
  /** To share one connection between functions. */
  home?: Home;
  /** Default: the one that the flags choose. */
  installed?: InstalledFunction | undefined;
  /** Wins over all other settings. */
  env?: Environment;
}

export async function situationOf(
  { definition }: FunctionSource,
  flags: Flags,
  options: DeploymentOptions = {},
): Promise<Situation> {
  const home = options.home ?? openHome(flags);
  const installed = options.installed ?? pickInstalled(await installedFunctions(home), definition.name, flags.instance);
  const env: Environment = {
    ...(installed
      ? await settingsOf(home, installed, definition)
      : { ...onlySettings(definition, process.env), ZEROLOOP_NAMESPACE: home.namespace }),
    ...(flags.instance && { ZEROLOOP_INSTANCE: flags.instance }),
    // The image's path means nothing here.
    ZEROLOOP_CUE: process.env.ZEROLOOP_CUE,
    ...options.env,
  };
  const config = asUsage(
    () => checkedConfig(definition, env, installed, home.namespace),
    installed && `the Service ${installed.service.metadata.name}`,
  );

  const reached = new Map<string, Reached>();
  function reachBy(variable: string): Reached {
    const flag = `--${clusterName(variable)}-kubeconfig`;
    const given = kubeconfigFlag(flags, variable);
    // An installed function that stays at home must not follow a variable that was exported for another.
    const kubeconfig = given ?? (env[variable]?.trim() ? process.env[variable] : undefined);
    if (!kubeconfig && env[variable]?.trim()) {
      throw new UsageError(
        `${definition.name} reaches ${clusterTitle(variable)} by a kubeconfig in its pod; give yours with ${flag}`,
      );
    }
    if (!kubeconfig) return home;
    const found =
      reached.get(kubeconfig) ?? asUsage(() => reach(findEndpoint({ kubeconfig })), given ? flag : variable);
    reached.set(kubeconfig, found);
    return found;
  }
  return { home, installed, config, reach: reachBy };
}

/** What the installed function works with, but for the credentials, which are the user's. */
export async function deploymentFor(
  source: FunctionSource,
  flags: Flags,
  options: DeploymentOptions = {},
): Promise<Deployment & Situation> {
  const situation = await situationOf(source, flags, options);
  const { home } = situation;
  // The runtime takes `home` for a `Cluster`.
  return { ...situation, ...deploymentIn(situation, source.definition), home: { ...home, ...home.cluster } };
}

function deploymentIn({ home, config, reach: reachBy }: Situation, definition: FunctionDefinition): Deployment {
  const objects = reachBy(OBJECTS_KUBECONFIG);
  const open = ({ variable, impersonate }: OtherCluster): Reached => {
    const own = reachBy(variable);
    const impersonateUser = impersonate && (config.own.get(impersonate) as string | undefined);
    return impersonateUser ? reach({ ...own.endpoint, user: { ...own.endpoint.user, impersonateUser } }) : own;
  };
  const problem = definition.checkSetup?.({
    namespaces: config.namespaces,
    isElsewhere: ({ variable }) => reachBy(variable).connection.server !== objects.connection.server,
  });
  if (problem) throw new UsageError(problem);
  return {
    definition,
    config,
    objects: objects.cluster,
    others: new Map(definition.clusters?.map((other) => [other, open(other).cluster])),
    connect: remoteClusters(),
    alarms: config.alarmSink && { cluster: home.cluster, namespace: config.alarmNamespace ?? home.namespace },
  };
}
