import type { NewObject } from '../../../shared/api/kind.ts';

const namespace = 'default';

export function memberCluster(name: string): NewObject {
  return { metadata: { name }, spec: { syncMode: 'Push' } };
}

/** Without an `engineState`, Litmus writes back an empty one, which its own CRD refuses. */
export function chaosSchedule(name: string, schedule: object): NewObject {
  const engineTemplateSpec = { engineState: 'active', chaosServiceAccount: 'runner' };
  return { metadata: { name, namespace }, spec: { schedule, engineTemplateSpec } };
}

/** It delivers one ConfigMap. */
export function workOf(name: string, text: string): NewObject {
  const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data: { text } };
  return { metadata: { name, namespace }, spec: { workload: { manifests: [manifest] } } };
}
