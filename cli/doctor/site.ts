import type { V1PodSpec } from '@kubernetes/client-node';
import type { Api } from '../../shared/api/api.ts';
import type { KubeObject } from '../../shared/api/kind.ts';
import { findEndpoint } from '../../shared/connection/kubeconfig.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import type { Rights } from '../../shared/permissions.ts';
import { asUsage, clusterName, clusterTitle, type Flags, kubeconfigFlag, reach } from '../kit/index.ts';
import { type Filter, passes } from '../manifests/trigger.ts';
import { UsageError } from '../program.ts';

/** The cluster that zeroloop runs in, or is to run in. */
export interface Site {
  home: Api;
  /** Of the install. */
  namespace: string;
  now: Date;
}

/** One deployment of a function, present or planned. */
export interface Subject {
  definition: FunctionDefinition;
  service: KubeObject | undefined;
  /** What it needs, given its settings. */
  rights(): Rights;
  /** Whether a kubeconfig variable leads away from home. */
  isElsewhere(variable: string): boolean;
  /** Throws if the user has given no kubeconfig for it. */
  reach(variable: string): Api;
}

export function podOf({ spec }: KubeObject): V1PodSpec & { timeoutSeconds?: number } {
  return (spec as { template: { spec: V1PodSpec } }).template.spec;
}

export async function* objectsOf(
  api: Api,
  definition: FunctionDefinition,
  namespaces: string[] | undefined,
): AsyncIterable<KubeObject> {
  for (const namespace of namespaces ?? [undefined]) yield* api.each(definition.for.unchecked, { namespace });
}

/** Whether one of our Triggers delivers an event with these attributes. */
export function delivers({ spec }: KubeObject, attributes: Record<string, string>): boolean {
  return passes((spec as { filters?: Filter[] }).filters ?? [], attributes);
}

/** A cluster that the function reaches by a kubeconfig of its own, through the one that the user gave for it. */
export function reachFor({ name }: FunctionDefinition, variable: string, flags: Flags): Api {
  const flag = `--${clusterName(variable)}-kubeconfig`;
  const kubeconfig = kubeconfigFlag(flags, variable) ?? process.env[variable];
  if (!kubeconfig) throw new UsageError(`${name} reaches ${clusterTitle(variable)} from its pod; give ${flag}`);
  return asUsage(() => reach(findEndpoint({ kubeconfig })), flag).api;
}
