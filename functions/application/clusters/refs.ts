import { groupOf } from 'zeroloop';
import { LOCAL, type ResourceRef } from '../model.ts';

/** As stored: the control plane may be `""`, or left out. */
export type StoredRef = Omit<ResourceRef, 'cluster'> & { cluster?: string | undefined };

export function clusterOf({ cluster }: Pick<StoredRef, 'cluster'>): string {
  return cluster || LOCAL;
}

/** Equal for two references to one object, whatever their API versions. */
export function identityOf(ref: StoredRef): string {
  return JSON.stringify([clusterOf(ref), groupOf(ref.apiVersion), ref.kind, ref.namespace ?? '', ref.name]);
}

export function describeRef(ref: StoredRef): string {
  const where = clusterOf(ref) === LOCAL ? '' : ` in cluster ${ref.cluster}`;
  return `${ref.kind} ${ref.namespace ? `${ref.namespace}/` : ''}${ref.name}${where}`;
}
