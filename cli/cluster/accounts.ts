import type { FunctionDefinition } from '../../shared/function.ts';
import type { Manifest } from '../manifests/manifest.ts';
import { type Rule, rbacOf } from '../manifests/rbac.ts';
import type { ControlPlane, ServiceAccount } from './control-plane.ts';
import { eventually } from './eventually.ts';
import { request } from './requests.ts';

interface RbacObject {
  kind: string;
  metadata: { name: string; namespace?: string };
  rules?: Rule[];
  subjects?: ServiceAccount[];
}

/** Gives a function the account and rights that it is shipped with, and waits until the server honours them. */
export async function installAccount(
  plane: ControlPlane,
  definition: FunctionDefinition,
  namespace = 'zeroloop',
): Promise<ServiceAccount> {
  const manifests = rbacOf(definition, { namespace });
  for (const name of new Set(manifests.flatMap(({ metadata }) => metadata.namespace ?? []))) {
    await plane.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }
  await installRbac(plane, manifests);
  return { name: definition.name, namespace };
}

/** Applies accounts, roles and the bindings of the same names, and waits until the server honours them. */
export async function installRbac(plane: ControlPlane, manifests: Manifest[]): Promise<void> {
  const objects = (await plane.apply(manifests)) as RbacObject[];
  for (const { kind, metadata, subjects: [account] = [] } of objects) {
    const role = objects.find((other) => `${other.kind}Binding` === kind && other.metadata.name === metadata.name);
    const rule = role?.rules?.at(-1);
    if (account && rule) await eventually(() => assertAllowed(plane, account, rule, metadata.namespace));
  }
}

async function assertAllowed(
  plane: ControlPlane,
  account: ServiceAccount,
  { apiGroups: [group], resources: [path = ''], resourceNames: [name] = [], verbs: [verb] }: Rule,
  namespace: string | undefined,
): Promise<void> {
  const [resource, subresource] = path.split('/');
  const spec = {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    resourceAttributes: { namespace, group, resource, subresource, name, verb },
  };
  const reviews = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  const { status } = await request<{ status: { allowed: boolean } }>(plane.connection, 'POST', reviews, { spec });
  if (!status.allowed) throw new Error(`the roles of ${account.name} do not let it ${verb} ${path}`);
}
