import { identityOf, type StoredRef } from '../clusters/refs.ts';
import type { AppliedResource } from '../model.ts';
import type { Entry } from '../tracking/tracker.ts';

export type Applied = StoredRef & Pick<AppliedResource, 'creator' | 'uid'>;

/** `status.appliedResources`: the earlier list in its order, then what is new, less what was deleted. */
export function mergeApplied(earlier: Applied[], recorded: Entry[]): Applied[] {
  const applied = new Map(earlier.map((item) => [identityOf(item), item]));
  for (const entry of recorded) {
    const { cluster, creator, apiVersion, kind, namespace, name } = entry;
    const id = identityOf(entry);
    if (entry.deleted) applied.delete(id);
    else if (!applied.has(id)) applied.set(id, { cluster, creator, apiVersion, kind, namespace, name });
  }
  return [...applied.values()];
}
