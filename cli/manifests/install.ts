import { createHash } from 'node:crypto';
import type { FunctionDefinition } from '../../shared/function.ts';
import type { Config } from '../../shared/runtime/config.ts';
import type { OtherCluster } from '../../shared/setup.ts';
import { baseOf } from './base.ts';
import { installJob } from './install-job.ts';
import type { InstallOptions, Manifest } from './manifest.ts';
import { OBJECTS_KUBECONFIG } from './pod-settings.ts';
import { impersonationRbacOf, otherClusterRbacOf, rbacOf, sourceRbacOf } from './rbac.ts';
import { relayDeployment, remoteRbacOf } from './relay.ts';
import { servingOf } from './service.ts';
import { resourcesOf } from './source.ts';
import { withOidc } from './with-oidc.ts';

/** One function of an install, with settings that have been checked. */
export interface Member {
  definition: FunctionDefinition;
  options: InstallOptions;
  config: Config;
  /** Without it, only sweeps and alarms wake a function whose objects are in another cluster. */
  hasRelay: boolean;
  /** Its senders must show a token, and it shows the Broker one. */
  oidc: boolean;
}

/** Everything for the cluster that Knative runs in, in an order that one `kubectl apply` can follow. */
export function installOf(members: Member[], namespace: string): Manifest[] {
  const resources = resourcesOf(members.filter(({ options }) => !options.relayed).map(({ definition }) => definition));
  // Knative refuses a source that lists no kind.
  const base = baseOf(resources, namespace).filter(({ kind }) => kind !== 'ApiServerSource' || resources.length > 0);
  return [...base, ...members.flatMap(manifestsOf)];
}

/** An account and its rights, for the cluster that a function reaches through this kubeconfig variable. */
export function rightsElsewhere(member: Member, variable: string): Manifest[] {
  const { definition, options } = member;
  if (variable === OBJECTS_KUBECONFIG) return remoteRbacOf(definition, options);
  const clusters = (definition.clusters ?? []).filter((cluster) => cluster.variable === variable);
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: options.namespace } },
    ...clusters.slice(0, 1).flatMap((cluster) => otherClusterRbacOf(definition, cluster, options)),
    ...clusters.flatMap((cluster) => impersonationOf(member, cluster)),
  ];
}

function manifestsOf(member: Member): Manifest[] {
  const { definition, options, hasRelay } = member;
  const isHome = (cluster?: OtherCluster): boolean => !cluster || !options.secrets?.[cluster.variable];
  const { workloads, permissions = [], clusters = [], ...rest } = definition;
  const atHome = {
    ...rest,
    // The namespace of a confined right is in the objects' cluster, and need not exist in this one.
    permissions: permissions.filter((right) => isHome(right.in) && !(options.relayed && right.namespace)),
    ...(workloads && (workloads.in ? isHome(workloads.in) : !options.relayed) && { workloads }),
  };
  const plain = [
    ...rbacOf(atHome, options),
    ...clusters.filter(isHome).flatMap((cluster) => impersonationOf(member, cluster)),
    ...(options.relayed ? [] : sourceRbacOf(definition, options.namespace)),
    ...servingOf(definition, options),
    ...(hasRelay ? [relayDeployment(definition, options)] : []),
    installJob(definition.name, options),
  ];
  const manifests = member.oidc ? withOidc(plain, definition.name, options.namespace) : plain;
  // A Job cannot be changed, so whatever changes gets a new one.
  const hash = createHash('sha256').update(JSON.stringify(manifests)).digest('hex').slice(0, 10);
  for (const { kind, metadata } of manifests) if (kind === 'Job') metadata.name += `-${hash}`;
  return manifests;
}

function impersonationOf({ definition, options, config }: Member, cluster: OtherCluster): Manifest[] {
  const user = cluster.impersonate && config.own.get(cluster.impersonate);
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(String(user)) ?? [];
  return namespace && name ? impersonationRbacOf(definition, cluster, { namespace, name }, options) : [];
}
