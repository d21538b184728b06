// Who owns a spoke object and its fields. Only the owner reference proves that an object is ours.
import { createHash } from 'node:crypto';
import type { KubeObject, ObjectKey } from 'zeroloop';
import { AppliedWork, DELETION_POLICY, GROUP, PREEXISTING, SPEC_HASH } from './kinds.ts';
import { treeAt } from './manifest/tree.ts';

type Metadata = KubeObject['metadata'];
export type OwnerReference = NonNullable<Metadata['ownerReferences']>[number];

const MANAGER_PREFIX = 'zeroloop-work-';

export function managerOf({ namespace, name }: ObjectKey): string {
  return MANAGER_PREFIX + createHash('sha256').update(`${namespace}/${name}`).digest('hex').slice(0, 16);
}

export function referenceTo({ metadata: { name, uid } }: AppliedWork): OwnerReference {
  return { apiVersion: AppliedWork.apiVersion, kind: AppliedWork.kind, name, uid };
}

export function isOwnedBy(live: KubeObject, owner: OwnerReference): boolean {
  return live.metadata.ownerReferences?.some(({ uid }) => uid === owner.uid) ?? false;
}

/** The other AppliedWorks that own it. */
export function coOwnersOf(live: KubeObject, owner: OwnerReference): OwnerReference[] {
  return (live.metadata.ownerReferences ?? []).filter(
    ({ apiVersion, kind, uid }) => kind === AppliedWork.kind && apiVersion.startsWith(`${GROUP}/`) && uid !== owner.uid,
  );
}

/** Whatever wiped the hash may have wiped the mark with it, so an object without one always counts. */
export function isPreexisting({ metadata: { annotations } }: KubeObject): boolean {
  return annotations?.[PREEXISTING] === 'true' || !annotations?.[SPEC_HASH];
}

export function policyOf(object: Record<string, unknown>): unknown {
  return treeAt(object, 'metadata', 'annotations')[DELETION_POLICY];
}

/** Any word but `Delete` keeps the object, so that a misspelt `Orphan` destroys nothing. */
export function isOrphan(policy: unknown): boolean {
  return Boolean(policy) && policy !== 'Delete';
}

/** The merge patch that leaves an object as it is, but no longer ours. */
export function releaseOf({ metadata }: KubeObject, owner: OwnerReference, manager: string): object {
  const owners = metadata.ownerReferences?.filter(({ uid }) => uid !== owner.uid);
  const managers = metadata.managedFields?.filter((entry) => entry.manager !== manager);
  // An empty list would mean "leave the managers alone".
  return {
    metadata: { ownerReferences: owners?.length ? owners : null, managedFields: managers?.length ? managers : [{}] },
  };
}

/**
 * `managedFields` with the entry of whoever last wrote the whole manifest turned into our Apply entry, if that is due.
 * Without it, a field dropped from the manifest would stay for ever. The Go controller's manager is named after its
 * binary, so it is known by owning the hash. Our own fallback's entry is turned once the manifest changes.
 */
export function inheritedFields(
  live: KubeObject,
  manager: string,
  hash: string | undefined,
): Metadata['managedFields'] {
  const entries = live.metadata.managedFields ?? [];
  const ours = entries.filter((entry) => entry.manager === manager);
  if (ours.some(({ operation }) => operation === 'Apply')) return undefined;
  if (ours.length > 0 && live.metadata.annotations?.[SPEC_HASH] === hash) return undefined;
  const candidates = ours.length > 0 ? ours : entries.filter((entry) => !entry.manager?.startsWith(MANAGER_PREFIX));
  const writer = candidates.find(
    ({ operation, subresource, fieldsV1 }) =>
      operation === 'Update' && !subresource && `f:${SPEC_HASH}` in treeAt(fieldsV1, 'f:metadata', 'f:annotations'),
  );
  return writer && entries.map((entry) => (entry === writer ? { ...entry, manager, operation: 'Apply' } : entry));
}
