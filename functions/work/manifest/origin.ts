import { isRecord } from 'zeroloop';
import { type Tree, treeAt, treesOf } from './tree.ts';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The same field may be its author's choice or a server's: a node port, say. This is the evidence. */
export interface Origin {
  /** It was read from a cluster. Otherwise its author chose all of it. */
  isExport: boolean;
  /** What `kubectl apply` was last given, if the export says. */
  lastApplied: Tree;
  /** The field sets of the clients that wrote it. What a server allocates is in none. */
  written: Tree[];
  /** Those of `written` that came by server-side apply. */
  applied: Tree[];
  /** An autoscaler last set its replicas. */
  isAutoscaled: boolean;
}

export function originOf(manifest: Tree): Origin {
  const metadata = treeAt(manifest, 'metadata');
  const managers = treesOf(metadata.managedFields);
  const fieldsOf = (manager: Tree): Tree => treeAt(manager, 'fieldsV1');
  return {
    isExport: Boolean(metadata.uid || metadata.resourceVersion || metadata.creationTimestamp || managers.length),
    lastApplied: parseTree(treeAt(metadata, 'annotations')[LAST_APPLIED]),
    written: managers.map(fieldsOf),
    applied: managers.filter((manager) => manager.operation === 'Apply').map(fieldsOf),
    isAutoscaled: managers.some(
      ({ manager, subresource }) => manager === 'kube-controller-manager' && subresource === 'scale',
    ),
  };
}

/** Whether the author set this field of `spec`, as far as can be told. */
export function choseSpecField({ isExport, lastApplied, written }: Origin, field: string): boolean {
  if (!isExport || treeAt(lastApplied, 'spec')[field]) return true;
  return written.some((fields) => `f:${field}` in treeAt(fields, 'f:spec'));
}

function parseTree(text: unknown): Tree {
  try {
    const value: unknown = typeof text === 'string' && JSON.parse(text);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}
