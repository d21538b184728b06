import type { FunctionDefinition } from '../../shared/function.ts';
import type { Rule } from './rbac.ts';

const KINDS_BY_GROUP = {
  '': ['configmaps', 'namespaces', 'persistentvolumeclaims', 'pods', 'secrets', 'serviceaccounts', 'services'],
  apps: ['daemonsets', 'deployments', 'replicasets', 'statefulsets'],
  autoscaling: ['horizontalpodautoscalers'],
  batch: ['cronjobs', 'jobs'],
  'networking.k8s.io': ['ingresses', 'networkpolicies'],
  policy: ['poddisruptionbudgets'],
};

/**
 * The default rights of a function that writes kinds which its users choose. Namespaces are in, since a workload cannot
 * reach a new cluster without one. What governs the cluster itself is out: roles and bindings, which would hand these
 * rights to anyone, quotas, webhooks, volumes, and CRDs, which are of no use without rights to their own kinds.
 */
export function workloadRulesOf({ workloads }: FunctionDefinition): Rule[] {
  const groups = Object.entries(KINDS_BY_GROUP);
  const writing = groups.map(([group, resources]) => ({
    apiGroups: [group],
    resources,
    verbs: ['get', 'create', 'patch', 'delete'],
  }));
  const listing = groups.map(([group, resources]) => ({
    apiGroups: [group],
    resources: resources.filter((resource) => resource !== 'secrets'),
    verbs: ['list'],
  }));
  return workloads?.lists ? [...writing, ...listing] : writing;
}
