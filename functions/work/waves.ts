import type { Identifier } from './kinds.ts';

const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';
const THE_REST = 3;

/** Each wave holds what later ones depend on. Those that intercept requests come last, once their servers exist. */
const WAVES: string[][] = [
  [
    '/Namespace',
    'apiextensions.k8s.io/CustomResourceDefinition',
    'scheduling.k8s.io/PriorityClass',
    'storage.k8s.io/StorageClass',
  ],
  [
    '/ServiceAccount',
    '/Secret',
    '/ConfigMap',
    '/PersistentVolume',
    '/PersistentVolumeClaim',
    '/ResourceQuota',
    '/LimitRange',
    'networking.k8s.io/NetworkPolicy',
    `${RBAC}/Role`,
    `${RBAC}/ClusterRole`,
  ],
  [`${RBAC}/RoleBinding`, `${RBAC}/ClusterRoleBinding`],
  [],
  [
    'apiregistration.k8s.io/APIService',
    `${ADMISSION}/MutatingWebhookConfiguration`,
    `${ADMISSION}/ValidatingWebhookConfiguration`,
  ],
];

/** Bounds the objects held in memory, and how old a read is when the write that rests on it is sent. */
const BATCH_SIZE = 50;

export function waveOf({ group = '', kind }: Identifier): number {
  const wave = WAVES.findIndex((kinds) => kinds.includes(`${group}/${kind}`));
  return wave < 0 ? THE_REST : wave;
}

/** Wave by wave, in the given order within each. No batch spans two waves. */
export function batchesOf<T>(items: T[], identify: (item: T) => Identifier): T[][] {
  return WAVES.flatMap((_, wave) => inBatches(items.filter((item) => waveOf(identify(item)) === wave)));
}

export function inBatches<T>(items: T[]): T[][] {
  const count = Math.ceil(items.length / BATCH_SIZE);
  return Array.from({ length: count }, (_, i) => items.slice(i * BATCH_SIZE, (i + 1) * BATCH_SIZE));
}
