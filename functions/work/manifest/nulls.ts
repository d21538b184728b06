import { isRecord } from 'zeroloop';
import type { Tree } from './tree.ts';

/** Where a null is an empty text, as a create would store it: a pod may need the key to exist. */
const TEXT_MAPS = new Set(['data', 'binaryData', 'stringData', 'labels', 'annotations', 'matchLabels', 'nodeSelector']);

/** Kubernetes' own, less those that embed free-form JSON. A list, because CRDs use `k8s.io` too. */
const TYPED_GROUP =
  /^(|apps|autoscaling|batch|policy|(admissionregistration|apiregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|scheduling|storage)\.k8s\.io)$/;

/**
 * A deep copy without the nulls that templates and Go's encoder leave for "not set": applied, they would claim the field
 * and clear what others put there. In a custom resource a null can be a value, so there only metadata loses them.
 */
export function copyWithoutNulls(manifest: Tree, group: string): Tree {
  return copyTree(manifest, undefined, TYPED_GROUP.test(group));
}

/** `name` is the field that holds the tree. */
function copyTree(tree: Tree, name: string | undefined, isTyped: boolean): Tree {
  const entries = Object.entries(tree).flatMap(([key, value]): [string, unknown][] => {
    if (value !== null) return [[key, copy(value, key, isTyped || (name === undefined && key === 'metadata'))]];
    if (isTyped) return name && TEXT_MAPS.has(name) ? [[key, '']] : [];
    return name === 'metadata' && key === 'creationTimestamp' ? [] : [[key, null]];
  });
  return Object.fromEntries(entries);
}

function copy(value: unknown, name: string, isTyped: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => copy(item, name, isTyped));
  return isRecord(value) ? copyTree(value, name, isTyped) : value;
}

/**
 * A create drops a custom resource's null where the schema allows none, but an apply refuses it. Only the server knows
 * which those are: this is the body without the nulls that its `complaint` names, or `undefined` if it names none.
 */
export function withoutRefusedNulls<T extends object>(body: T, complaint: string): T | undefined {
  let isChanged = false;
  const prune = (value: unknown, path: string): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => prune(item, `${path}[${index}]`));
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).flatMap(([key, inner]): [string, unknown][] => {
      const field = path ? `${path}.${key}` : key;
      const isRefused = inner === null && complaint.includes(`"null": ${field} in body must be of type`);
      isChanged ||= isRefused;
      return isRefused ? [] : [[key, prune(inner, field)]];
    });
    return Object.fromEntries(entries);
  };
  const pruned = prune(body, '') as T;
  return isChanged ? pruned : undefined;
}
