import { isSameKind, type Kind, type KubeObject, type ObjectKey } from './api/kind.ts';
import type { Changed, Context, Targets, Watch } from './function.ts';

/**
 * Leads from a change to another kind to the function's own objects. `targets` may write.
 * A deleted object cannot be read, so trace it through what the parents have recorded.
 */
export function watch<T extends KubeObject>(
  kind: Kind<T>,
  targets: (changed: Changed<T>, context: Context) => Promise<Targets> | Targets,
  options: { withLabel?: string } = {},
): Watch {
  return { kind, ...options, targets: (changed, context) => targets(changed as Changed<T>, context) };
}

/**
 * Leads from a child to its controller. A child that is deleted or disowned leads to the parents that have its name,
 * or hold its name anywhere in their status.
 */
export function owned(kind: Kind): Watch {
  return {
    kind: kind.unchecked,
    async targets({ key, object }, { api }, parentKind): Promise<Targets> {
      const namespace = parentKind.namespaced ? key.namespace : undefined;
      const controller = object?.metadata.ownerReferences?.find((owner) => owner.controller);
      if (controller) return isSameKind(controller, parentKind) ? { name: controller.name, namespace } : undefined;

      const parents: ObjectKey[] = [];
      for await (const { metadata, status } of api.each(parentKind.unchecked, { namespace })) {
        if (metadata.name === key.name || mentions(status, key.name)) {
          parents.push({ name: metadata.name, namespace: metadata.namespace });
        }
      }
      return parents.length > 1 ? parents : parents[0];
    },
  };
}

function mentions(value: unknown, name: string): boolean {
  if (typeof value !== 'object' || value === null) return value === name;
  return Object.values(value).some((inner) => mentions(inner, name));
}
