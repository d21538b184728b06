import type { FunctionDefinition } from '../../shared/function.ts';
import { permissionsIn, permissionsOf } from '../../shared/permissions.ts';
import type { OtherCluster } from '../../shared/setup.ts';
import { DEFAULT_NAMESPACE, labelsOf, type Manifest, metadataOf } from './manifest.ts';
import { workloadRulesOf } from './workload-rules.ts';

const RBAC_GROUP = 'rbac.authorization.k8s.io';

/** The account of the ApiServerSource. A function's name has no dot, so none can take it. */
export const SOURCE_ACCOUNT = 'zeroloop.source';

export interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

interface Holder {
  account: string;
  namespace: string;
  component?: string;
}

interface Grant extends Holder {
  scope: 'ClusterRole' | 'Role';
  name: string;
  rules: Rule[];
  /** Where a Role holds. Default: the account's namespace. */
  within?: string | undefined;
}

interface Options {
  /** Of the function's ServiceAccount. */
  namespace?: string;
  /** The function's settings, which may say where it needs a Role. */
  env?: Record<string, string>;
}

/** The function's ServiceAccount, which bears its name, and all its rights, for when every cluster is the home cluster. */
export function rbacOf(definition: FunctionDefinition, options: Options = {}): Manifest[] {
  const { objects, others, alarms } = permissionsOf(definition, options.env);
  const holder = holderOf(definition, options);
  return [
    accountOf(holder),
    ...grant({ scope: 'ClusterRole', name: roleName(holder), rules: [...objects, ...others], ...holder }),
    ...grant({ scope: 'Role', name: `${definition.name}:alarms`, rules: alarms, ...holder }),
    ...confinedGrants(definition, holder, options),
    ...(definition.workloads ? workloadGrant(definition, holder) : []),
  ];
}

/** For a separate cluster that holds the objects: an account, and its rights everywhere or `within` one namespace. */
export function objectsRbacOf(definition: FunctionDefinition, options: Options & { within?: string } = {}): Manifest[] {
  const { within } = options;
  const { workloads } = definition;
  const holder = holderOf(definition, options);
  const rules = permissionsOf(definition).objects;
  return [
    accountOf(holder),
    ...grant({ scope: within ? 'Role' : 'ClusterRole', name: roleName(holder, 'objects'), rules, within, ...holder }),
    ...confinedGrants(definition, holder, options),
    ...(workloads && !workloads.in ? workloadGrant(definition, holder) : []),
  ];
}

/** For one of the function's further clusters, when that is separate: an account and its rights. */
export function otherClusterRbacOf(
  definition: FunctionDefinition,
  cluster: OtherCluster,
  options: Options = {},
): Manifest[] {
  const holder = holderOf(definition, options);
  return [
    accountOf(holder),
    ...grant({
      scope: 'ClusterRole',
      name: roleName(holder, 'remote'),
      rules: permissionsIn(definition, cluster),
      ...holder,
    }),
    ...(definition.workloads?.in?.variable === cluster.variable ? workloadGrant(definition, holder) : []),
  ];
}

/**
 * Lets the function act as one ServiceAccount in a further cluster, and gives that account the function's fixed rights
 * there. The account, and its rights to workloads, are the operator's to make.
 */
export function impersonationRbacOf(
  definition: FunctionDefinition,
  cluster: OtherCluster,
  target: { name: string; namespace: string },
  options: Options = {},
): Manifest[] {
  const holder = holderOf(definition, options);
  const impersonate = { apiGroups: [''], resources: ['serviceaccounts'], resourceNames: [target.name] };
  return [
    ...grant({
      scope: 'Role',
      name: roleName(holder, 'impersonate'),
      rules: [{ ...impersonate, verbs: ['impersonate'] }],
      within: target.namespace,
      ...holder,
    }),
    ...grant({
      scope: 'ClusterRole',
      name: roleName(holder, 'impersonated'),
      rules: permissionsIn(definition, cluster),
      account: target.name,
      namespace: target.namespace,
      component: definition.name,
    }),
  ];
}

/** Lets the source's account watch the function's kinds. */
export function sourceRbacOf(definition: FunctionDefinition, namespace: string): Manifest[] {
  return grant({
    scope: 'ClusterRole',
    name: `${namespace}:${definition.name}:source`,
    rules: permissionsOf(definition).source,
    account: SOURCE_ACCOUNT,
    namespace,
    component: definition.name,
  });
}

export function serviceAccount(name: string, namespace: string, component?: string): Manifest {
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadataOf(name, namespace, component) };
}

/** A role and its binding. */
export function grant({ scope, name, rules, account, namespace, within = namespace, component }: Grant): Manifest[] {
  const apiVersion = `${RBAC_GROUP}/v1`;
  const metadata = { name, ...(scope === 'Role' && { namespace: within }), labels: labelsOf(component) };
  return [
    { apiVersion, kind: scope, metadata, rules },
    {
      apiVersion,
      kind: `${scope}Binding`,
      metadata,
      roleRef: { apiGroup: RBAC_GROUP, kind: scope, name },
      subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
    },
  ];
}

function confinedGrants(definition: FunctionDefinition, holder: Holder, { env }: Options): Manifest[] {
  return permissionsOf(definition, env).confined.flatMap(({ namespace: within, rules }) =>
    grant({ scope: 'Role', name: roleName(holder, within), rules, within, ...holder }),
  );
}

/** Apart from the fixed rights, so that an operator can replace it without losing those. */
function workloadGrant(definition: FunctionDefinition, holder: Holder): Manifest[] {
  return grant({
    scope: 'ClusterRole',
    name: roleName(holder, 'workloads'),
    rules: workloadRulesOf(definition),
    ...holder,
  });
}

function holderOf({ name }: FunctionDefinition, { namespace = DEFAULT_NAMESPACE }: Options): Holder {
  return { account: name, namespace, component: name };
}

function accountOf({ account, namespace, component }: Holder): Manifest {
  return serviceAccount(account, namespace, component);
}

function roleName({ namespace, account }: Holder, ...purpose: string[]): string {
  return [namespace, account, ...purpose].join(':');
}
