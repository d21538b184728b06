import type { FunctionDefinition } from '../../shared/function.ts';
import { type PolicyRule, permissionsOf } from '../../shared/permissions.ts';
import { DEFAULT_NAMESPACE, labelsOf, type Manifest, metadataOf } from './manifest.ts';

const RBAC_GROUP = 'rbac.authorization.k8s.io';

/** The account of the ApiServerSource. A function's name has no dot, so none can take it. */
export const SOURCE_ACCOUNT = 'zeroloop.source';

interface Grant {
  scope: 'ClusterRole' | 'Role';
  name: string;
  rules: PolicyRule[];
  account: string;
  namespace: string;
  component?: string;
}

/** The function's ServiceAccount, which bears its name, and all its rights. */
export function rbacOf(
  definition: FunctionDefinition,
  { namespace = DEFAULT_NAMESPACE }: { namespace?: string } = {},
): Manifest[] {
  const { name } = definition;
  const { objects, alarms } = permissionsOf(definition);
  const holder = { account: name, namespace, component: name };
  return [
    serviceAccount(name, namespace, name),
    ...grant({ scope: 'ClusterRole', name: `${namespace}:${name}`, rules: objects, ...holder }),
    ...grant({ scope: 'Role', name: `${name}:alarms`, rules: alarms, ...holder }),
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
export function grant({ scope, name, rules, account, namespace, component }: Grant): Manifest[] {
  const apiVersion = `${RBAC_GROUP}/v1`;
  const metadata = { name, ...(scope === 'Role' && { namespace }), labels: labelsOf(component) };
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
