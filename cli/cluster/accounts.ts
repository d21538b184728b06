import type { FunctionDefinition } from '../../shared/function.ts';
import { permissionsOf } from '../../shared/permissions.ts';
import { rbacOf } from '../manifests/rbac.ts';
import type { ControlPlane, ServiceAccount } from './control-plane.ts';
import { eventually } from './eventually.ts';
import { request } from './requests.ts';

/** Gives a function the account and rights that it is shipped with, and waits until the server honours them. */
export async function installAccount(
  plane: ControlPlane,
  definition: FunctionDefinition,
  namespace = 'zeroloop',
): Promise<ServiceAccount> {
  const { name } = definition;
  await plane.apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    ...rbacOf(definition, { namespace }),
  ]);
  const { objects, alarms } = permissionsOf(definition);
  for (const { apiGroups, resources, verbs } of [...objects, ...alarms]) {
    const [resource, subresource] = resources[0].split('/');
    const spec = {
      user: `system:serviceaccount:${namespace}:${name}`,
      resourceAttributes: { namespace, group: apiGroups[0], resource, subresource, verb: verbs[0] },
    };
    await eventually(async () => {
      const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
      const { status } = await request<{ status: { allowed: boolean } }>(plane.connection, 'POST', path, { spec });
      if (!status.allowed) throw new Error(`the roles of ${name} do not let it ${verbs[0]} ${resources[0]}`);
    });
  }
  return { name, namespace };
}
