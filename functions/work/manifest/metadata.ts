import { LAST_APPLIED, type Origin } from './origin.ts';
import { listOf, remove, removeItems, removeKeys, type Tree, treeAt } from './tree.ts';

const SPEC_HASH = 'multicluster.x-k8s.io/spec-hash';

const SERVER_FIELDS = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
  'ownerReferences',
];

/** Records that tools and controllers keep. Applying one would undo its keeper's next write, on every pass. */
const RECORDS = [
  LAST_APPLIED,
  SPEC_HASH,
  'zeroloop.dev/managed-by',
  'zeroloop.dev/seen',
  'autoscaling.alpha.kubernetes.io/conditions',
  'autoscaling.alpha.kubernetes.io/current-metrics',
  'batch.kubernetes.io/cronjob-scheduled-timestamp',
  'batch.kubernetes.io/job-tracking',
  'control-plane.alpha.kubernetes.io/leader',
  'deployment.kubernetes.io/desired-replicas',
  'deployment.kubernetes.io/max-replicas',
  'deployment.kubernetes.io/revision',
  'deployment.kubernetes.io/revision-history',
  'deprecated.daemonset.template.generation',
  'endpoints.kubernetes.io/last-change-trigger-time',
  'pv.kubernetes.io/bind-completed',
  'pv.kubernetes.io/bound-by-controller',
];

/** Written by controllers, but now and then by hand, on purpose. */
const RECORDS_IN_EXPORTS = [
  'zeroloop.dev/preexisting',
  'pv.kubernetes.io/migrated-to',
  'pv.kubernetes.io/provisioned-by',
  'volume.beta.kubernetes.io/storage-provisioner',
  'volume.kubernetes.io/selected-node',
  'volume.kubernetes.io/storage-provisioner',
  'volume.kubernetes.io/storage-resizer',
];

export function cleanMetadata(metadata: Tree, origin: Origin): void {
  remove(metadata, SERVER_FIELDS);
  removeKeys(metadata, 'annotations', origin.isExport ? [...RECORDS, ...RECORDS_IN_EXPORTS] : RECORDS);
  // A controller that runs on the spoke adds its finalizer again. One that does not would block deletion for ever.
  removeItems(metadata, 'finalizers', (finalizer) => !choseFinalizer(origin, finalizer));
}

function choseFinalizer({ isExport, lastApplied, applied }: Origin, finalizer: unknown): boolean {
  if (!isExport || typeof finalizer !== 'string') return true;
  if (listOf(treeAt(lastApplied, 'metadata').finalizers).includes(finalizer)) return true;
  return applied.some((fields) => `v:${JSON.stringify(finalizer)}` in treeAt(fields, 'f:metadata', 'f:finalizers'));
}
