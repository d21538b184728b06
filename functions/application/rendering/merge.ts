// A trait's patch, merged as CUE would unify it and as its `+patchKey` and `+patchStrategy` comments ask.
import { isSameJson } from 'zeroloop';
import type { Path } from '../cue/index.ts';
import { fieldAt, type List, type Origin, type Struct, type Tree, toJson } from './tree.ts';

/** What exported JSON no longer shows. */
export interface Templates {
  /** Whether the template would take `value` there, having given only a default. */
  accepts(origin: Origin, value: unknown): boolean;
  /** What a patch's `[...x]` lays on each of `rest`, the base's elements beyond its own. Empty for a closed list. */
  tailOf(patch: List, rest: Tree[]): Tree[] | 'conflict';
}

export interface Merged {
  tree: Tree;
  /** Where the two disagree. The tree is of no use unless this is empty. */
  conflicts: Path[];
}

interface Place {
  path: Path;
  /** The nearest `patchKey` at or above this place. */
  key: string | undefined;
  templates: Templates;
  conflicts: Path[];
}

export function mergePatch(base: Tree, patch: Tree, templates: Templates): Merged {
  const conflicts: Path[] = [];
  return { tree: merge(base, patch, { path: [], key: undefined, templates, conflicts }), conflicts };
}

function merge(base: Tree, patch: Tree, above: Place): Tree {
  const place = { ...above, key: patch.patchKey ?? above.key };
  if (base.shape === 'list' && patch.shape === 'list') return mergeLists(base, patch, place);
  // On `patch` itself it would throw the whole object away, and KubeVela gives it no effect there.
  if (patch.patchStrategy === 'retainKeys' && place.path.length > 0) return patch;
  if (base.shape === 'struct' && patch.shape === 'struct') return mergeStructs(base, patch, place);
  if (base.shape === 'scalar' && patch.shape === 'scalar' && base.value === patch.value) {
    const isFixed = base.origins.length === 0 || patch.origins.length === 0;
    return { ...base, origins: isFixed ? [] : [...base.origins, ...patch.origins] };
  }
  const winner = overDefault(base, patch, place.templates);
  if (!winner) place.conflicts.push(place.path);
  return winner ?? base;
}

/** The side that is not a default. Two defaults are as much a conflict as two fixed values. */
function overDefault(base: Tree, patch: Tree, templates: Templates): Tree | undefined {
  const givesWay = ({ origins }: Tree, other: Tree): boolean =>
    origins.length > 0 && origins.map((origin) => templates.accepts(origin, toJson(other))).every(Boolean);
  const [baseGivesWay, patchGivesWay] = [givesWay(base, patch), givesWay(patch, base)];
  if (baseGivesWay === patchGivesWay) return undefined;
  return baseGivesWay ? patch : base;
}

function into(place: Place, step: string | number): Place {
  return { ...place, path: [...place.path, step] };
}

function mergeStructs(base: Struct, patch: Struct, place: Place): Tree {
  const fields = new Map(base.fields);
  for (const [name, inner] of patch.fields) {
    const old = fields.get(name);
    fields.set(name, old ? merge(old, inner, into(place, name)) : inner);
  }
  return { ...base, fields, origins: [] };
}

function mergeLists(base: List, patch: List, place: Place): Tree {
  if (patch.patchStrategy === 'replace') return patch;
  const keys = (place.key?.split(',') ?? []).map((key) => key.split('.'));
  const isKeyed = patch.items.some((item) => keyOf(item, keys).some((value) => value !== undefined));
  if (isKeyed) return { ...base, items: mergeByKey(base, patch, keys, place), origins: [] };

  const conflicts: Path[] = [];
  const items = mergeByPosition(base, patch, { ...place, conflicts });
  // The default may be a whole list, as in `*["sh"] | [...string]`.
  const isOfScalars = [...base.items, ...patch.items].every((item) => item.shape === 'scalar');
  const winner = conflicts.length > 0 && isOfScalars && overDefault(base, patch, place.templates);
  if (winner) return winner;
  place.conflicts.push(...conflicts);
  return { ...base, items, origins: [] };
}

function keyOf(item: Tree, keys: string[][]): unknown[] {
  const value = keys.length > 0 ? toJson(item) : undefined;
  return keys.map((names) => fieldAt(value, ...names));
}

/** Each base element takes one patch element at most, so two mounts of one volume stay two. */
function mergeByKey(base: List, patch: List, keys: string[][], place: Place): Tree[] {
  const items = [...base.items];
  const unmatched = new Map(base.items.map((item, index) => [index, { item, key: keyOf(item, keys) }]));
  const seen: unknown[] = [];
  for (const item of patch.items) {
    const value = toJson(item);
    if (seen.some((earlier) => isSameJson(earlier, value))) continue;
    seen.push(value);
    const given = [...keyOf(item, keys).entries()].filter(([, part]) => part !== undefined);
    const matches = [...unmatched].filter(
      ([, { key }]) => given.length > 0 && given.every(([at, part]) => isSameJson(key[at], part)),
    );
    const match = matches.find(([, old]) => isSameJson(toJson(old.item), value)) ?? matches[0];
    if (!match) {
      items.push(item);
      continue;
    }
    const [index, old] = match;
    unmatched.delete(index);
    items[index] = patch.patchStrategy === 'retainKeys' ? item : merge(old.item, item, into(place, index));
  }
  return items;
}

function mergeByPosition(base: List, patch: List, place: Place): Tree[] {
  const rest = base.items.slice(patch.items.length);
  const tail = rest.length > 0 ? place.templates.tailOf(patch, rest) : [];
  if (tail === 'conflict') place.conflicts.push(place.path);
  const laid = [...patch.items, ...(tail === 'conflict' ? [] : tail)];
  const merged = base.items.map((old, index) => (laid[index] ? merge(old, laid[index], into(place, index)) : old));
  return [...merged, ...laid.slice(merged.length)];
}
