// JSON that remembers its directives, and which template wrote each value: only that template knows if it is a default.
import { isRecord } from 'zeroloop';
import type { Directives, Item, Path } from '../cue/index.ts';

export type Fields = Record<string, unknown>;

export interface Origin {
  item: Item;
  path: Path;
  /** For a value in the `x` of `[...x]`, which no path reaches: that list with one `x` spelled out, and where it is. */
  openList?: { path: Path; value: unknown[] };
}

interface Node {
  /** Every template that gave this value. With none, it is fixed. */
  origins: Origin[];
  patchKey?: string | undefined;
  patchStrategy?: string | undefined;
}

export type Struct = Node & { shape: 'struct'; fields: Map<string, Tree> };
export type List = Node & { shape: 'list'; items: Tree[] };
export type Tree = Struct | List | (Node & { shape: 'scalar'; value: unknown });

export function toTree(value: unknown, origin?: Origin, directives?: Directives): Tree {
  const node = {
    origins: origin ? [origin] : [],
    patchKey: directives?.patchKey,
    patchStrategy: directives?.patchStrategy,
  };
  const child = (inner: unknown, step: string | number): Tree =>
    toTree(inner, origin && { ...origin, path: [...origin.path, step] }, directives?.below.get(step));
  if (Array.isArray(value)) return { ...node, shape: 'list', items: value.map(child) };
  if (!isRecord(value)) return { ...node, shape: 'scalar', value };
  const fields = new Map(Object.entries(value).map(([name, inner]) => [name, child(inner, name)]));
  return { ...node, shape: 'struct', fields };
}

export function toJson(tree: Tree): unknown {
  if (tree.shape === 'scalar') return tree.value;
  if (tree.shape === 'list') return tree.items.map(toJson);
  return Object.fromEntries([...tree.fields].map(([name, inner]) => [name, toJson(inner)]));
}

export function fieldAt(value: unknown, ...names: string[]): unknown {
  return names.reduce((at, name) => (isRecord(at) && Object.hasOwn(at, name) ? at[name] : undefined), value);
}

/** Such as `spec.containers[0].name`. */
export function pathText(path: Path): string {
  return path
    .map((step) => (typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`))
    .join('')
    .replace(/^\./, '');
}

/** A copy with `inner` at `path`, making what is missing on the way. `undefined` if something else is in the way. */
export function withValueAt(value: unknown, [step, ...rest]: Path, inner: unknown): unknown {
  if (step === undefined) return inner;
  const parent = value ?? (typeof step === 'number' ? [] : {});
  if (typeof step === 'string') {
    const child = isRecord(parent) ? withValueAt(fieldAt(parent, step), rest, inner) : undefined;
    return child === undefined ? undefined : { ...parent, [step]: child };
  }
  if (!Array.isArray(parent) || step > parent.length) return undefined;
  const child = withValueAt(parent[step], rest, inner);
  return child === undefined ? undefined : [...parent.slice(0, step), child, ...parent.slice(step + 1)];
}
