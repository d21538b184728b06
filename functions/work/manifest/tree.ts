// A manifest is unchecked JSON. These read a part of the wrong type as empty, and so leave it for the server to refuse.
import { isRecord } from 'zeroloop';

export type Tree = Record<string, unknown>;

/** The object at a path, or a detached empty one. */
export function treeAt(root: unknown, ...path: string[]): Tree {
  const found = path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), root);
  return isRecord(found) ? found : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function treesOf(value: unknown): Tree[] {
  return listOf(value).filter(isRecord);
}

export function remove(tree: Tree, keys: string[]): void {
  for (const key of keys) delete tree[key];
}

/** Removes keys from the map `parent[field]`, and the map too if that empties it. */
export function removeKeys(parent: Tree, field: string, keys: string[]): void {
  const map = treeAt(parent, field);
  if (!keys.some((key) => key in map)) return;
  remove(map, keys);
  if (Object.keys(map).length === 0) delete parent[field];
}

/** Removes items from the list `parent[field]`, and the list too if that empties it. */
export function removeItems(parent: Tree, field: string, isUnwanted: (item: unknown) => boolean): void {
  const items = listOf(parent[field]);
  if (!items.some(isUnwanted)) return;
  const kept = items.filter((item) => !isUnwanted(item));
  if (kept.length > 0) parent[field] = kept;
  else delete parent[field];
}
