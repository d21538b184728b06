// Promises: the finalizer is stored before any work is done, and nobody else's entry is lost, as both writes are guarded.
// Our finalizers bear upstream's names, so a stamp says which deployment has to finish the deletion.
import type { Api } from '../api/api.ts';
import type { Kind, KubeObject } from '../api/kind.ts';

export const MANAGED_BY = 'zeroloop.dev/managed-by';

export function hasFinalizer(object: KubeObject, finalizer: string): boolean {
  return object.metadata.finalizers?.includes(finalizer) ?? false;
}

export async function addFinalizer<T extends KubeObject>(
  api: Api,
  kind: Kind<T>,
  object: T,
  { finalizer, instance }: { finalizer: string; instance: string },
): Promise<T> {
  const isHeld = hasFinalizer(object, finalizer);
  // Two instances that select one object would otherwise restamp it for ever.
  if (isHeld && object.metadata.annotations?.[MANAGED_BY]) return object;
  const finalizers = isHeld ? undefined : [...(object.metadata.finalizers ?? []), finalizer];
  return api.patch(kind, object, { metadata: { finalizers, annotations: { [MANAGED_BY]: instance } } });
}

/** Reads the object again, since cleaning up may have written to it. */
export async function removeFinalizer(api: Api, kind: Kind, cleaned: KubeObject, finalizer: string): Promise<void> {
  const current = await api.get(kind.unchecked, cleaned.metadata);
  if (current?.metadata.uid !== cleaned.metadata.uid || !hasFinalizer(current, finalizer)) return;
  const finalizers = current.metadata.finalizers?.filter((name) => name !== finalizer);
  await api.patch(kind.unchecked, current, { metadata: { finalizers } });
}
