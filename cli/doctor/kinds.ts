import { defineKind, type Kind } from '../../shared/api/kind.ts';

function kindOf(apiVersion: string, kind: string, namespaced = true): Kind {
  return defineKind({ apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced });
}

const RBAC = 'rbac.authorization.k8s.io/v1';

export const Service = kindOf('serving.knative.dev/v1', 'Service');
export const Broker = kindOf('eventing.knative.dev/v1', 'Broker');
export const Trigger = kindOf('eventing.knative.dev/v1', 'Trigger');
export const ApiServerSource = kindOf('sources.knative.dev/v1', 'ApiServerSource');
export const Namespace = kindOf('v1', 'Namespace', false);
export const Pod = kindOf('v1', 'Pod');
export const ServiceAccount = kindOf('v1', 'ServiceAccount');
export const Deployment = kindOf('apps/v1', 'Deployment');
export const Job = kindOf('batch/v1', 'Job');
export const Lease = kindOf('coordination.k8s.io/v1', 'Lease');
export const Role = kindOf(RBAC, 'Role');
export const RoleBinding = kindOf(RBAC, 'RoleBinding');
export const ClusterRole = kindOf(RBAC, 'ClusterRole', false);
export const ClusterRoleBinding = kindOf(RBAC, 'ClusterRoleBinding', false);
export const AccessReview = kindOf('authorization.k8s.io/v1', 'SubjectAccessReview', false);
export const SelfAccessReview = kindOf('authorization.k8s.io/v1', 'SelfSubjectAccessReview', false);
