// A component's objects while its traits are still at work on them.
import { isRecord } from 'zeroloop';
import type { Cue, Evaluated, Item } from '../cue/index.ts';
import { ApplicationError } from '../model.ts';
import { jsonMergePatch, jsonPatch } from './json-patches.ts';
import { mergeWithProbes } from './probes.ts';
import { pathText, type Tree, toJson, toTree } from './tree.ts';

export interface Extra {
  key: string;
  tree: Tree;
  /** The position of the trait that made it. */
  trait: number | undefined;
}

export interface Draft {
  workload: Tree;
  extras: Extra[];
}

export function startDraft(item: Item, evaluated: Evaluated): Draft {
  return {
    workload: toTree(evaluated.output ?? {}, { item, path: ['output'] }),
    extras: entriesOf(item, evaluated, 'outputs').map(([key, tree]) => ({ key, tree, trait: undefined })),
  };
}

export async function withTrait(
  draft: Draft,
  trait: { index: number; item: Item; evaluated: Evaluated },
  cue: Cue,
): Promise<Draft> {
  const { index, item, evaluated } = trait;
  const workload = evaluated.patch === undefined ? draft.workload : await patched(draft.workload, item, evaluated, cue);
  const added = entriesOf(item, evaluated, 'outputs').map(([key, tree]) => ({ key, tree, trait: index }));
  const patches = new Map(entriesOf(item, evaluated, 'patchOutputs'));
  const extras: Extra[] = [];
  for (const extra of [...draft.extras, ...added]) {
    const patch = patches.get(extra.key);
    const place = { label: item.label, root: ['patchOutputs', extra.key] };
    extras.push(patch ? { ...extra, tree: await merged(extra.tree, patch, place, cue) } : extra);
  }
  return { workload, extras };
}

function entriesOf(item: Item, evaluated: Evaluated, field: 'outputs' | 'patchOutputs'): [string, Tree][] {
  const tree = toTree(evaluated[field] ?? {}, { item, path: [field] }, evaluated.directives.below.get(field));
  if (tree.shape !== 'struct') throw new ApplicationError(`${item.label}: ${field}: must be a struct`);
  return [...tree.fields];
}

async function patched(workload: Tree, item: Item, { patch, directives }: Evaluated, cue: Cue): Promise<Tree> {
  if (!isRecord(patch)) throw new ApplicationError(`${item.label}: patch: must be a struct`);
  const own = directives.below.get('patch');
  if (own?.patchStrategy === 'jsonMergePatch') return toTree(jsonMergePatch(toJson(workload), patch));
  if (own?.patchStrategy === 'jsonPatch') return toTree(await jsonPatch(toJson(workload), patch, item.label));
  return merged(workload, toTree(patch, { item, path: ['patch'] }, own), { label: item.label, root: ['patch'] }, cue);
}

async function merged(base: Tree, patch: Tree, place: { label: string; root: string[] }, cue: Cue): Promise<Tree> {
  const { tree, conflicts } = await mergeWithProbes(base, patch, cue);
  if (conflicts.length === 0) return tree;
  // The values stay out of the message, as the object may be a Secret.
  const fields = conflicts.slice(0, 5).map((path) => pathText([...place.root, ...path]));
  throw new ApplicationError(
    `${place.label}: ${fields.join(', ')}: conflicts with the value that the component or an earlier trait set`,
  );
}
