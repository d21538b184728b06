// Answers the merge's questions by asking cue. Most merges have none, and cost no spawn.
import type { Cue, Probe, Query } from '../cue/index.ts';
import { ApplicationError } from '../model.ts';
import { canonicalText } from './hash.ts';
import { type Merged, mergePatch, type Templates } from './merge.ts';
import { fieldAt, type List, type Origin, type Tree, toJson, toTree, withValueAt } from './tree.ts';

/** The `x` of `[...x]`: a value, a struct that is not concrete by itself, or nothing that could change an element. */
type Tail = Tree | 'incomplete' | 'none';

/** A patch's list that is shorter than the base's, and so may be open. */
interface ShortList {
  origin: Origin;
  items: unknown[];
}

/** Merges, asks all that was in doubt at once, and merges again, until nothing is. */
export async function mergeWithProbes(base: Tree, patch: Tree, cue: Cue): Promise<Merged> {
  const unions = new Map<Origin, Map<string, { value: unknown } | undefined>>();
  const tails = new Map<Origin, Tail>();
  let probes: { origin: Origin; value: unknown }[] = [];
  let lists: ShortList[] = [];

  function unify(origin: Origin, value: unknown): { value: unknown } | undefined {
    const known = unions.get(origin);
    if (!known?.has(canonicalText(value))) probes.push({ origin, value });
    return known?.get(canonicalText(value));
  }

  function tailOf(list: List, rest: Tree[]): Tree[] | 'conflict' {
    const [origin] = list.origins;
    if (!origin?.item.template.includes('...') || origin.openList) return [];
    const tail = tails.get(origin);
    if (!tail) lists.push({ origin, items: list.items.map(toJson) });
    if (!tail || tail === 'none') return [];
    if (tail !== 'incomplete') return rest.map(() => tail);
    const whole = unify(origin, [...list.items, ...rest].map(toJson))?.value;
    return Array.isArray(whole) ? whole.slice(list.items.length).map((value) => toTree(value)) : 'conflict';
  }

  const templates: Templates = { accepts: (origin, value) => unify(origin, value) !== undefined, tailOf };
  for (;;) {
    [probes, lists] = [[], []];
    const merged = mergePatch(base, patch, templates);
    if (lists.length > 0) {
      const found = await findTails(lists, cue);
      for (const [index, { origin }] of lists.entries()) tails.set(origin, found[index] ?? 'none');
    } else if (probes.length > 0) {
      const answers = await cue.probe(probes.map(({ origin, value }) => toProbe(origin, value)));
      for (const [index, { origin, value }] of probes.entries()) {
        unions.set(origin, (unions.get(origin) ?? new Map()).set(canonicalText(value), answers[index]));
      }
    } else return merged;
  }
}

function toProbe({ item, path, openList }: Origin, value: unknown): Probe {
  if (!openList) return { item, path, value };
  return { item, path: openList.path, value: withValueAt(openList.value, path.slice(openList.path.length), value) };
}

async function findTails(lists: ShortList[], cue: Cue): Promise<Tail[]> {
  const answers = await cue.query(lists.map(({ origin, items }) => tailQuery(origin, items.length)));
  return lists.map(({ origin, items }, index) => {
    const answer = answers[index];
    if (answer instanceof ApplicationError) throw answer;
    const element = fieldAt(answer?.value, 'element');
    if (element === undefined) return fieldAt(answer?.value, 'isStruct') ? 'incomplete' : 'none';
    const openList = { path: origin.path, value: [...items, element] };
    const within = { item: origin.item, path: [...origin.path, items.length], openList };
    return toTree(element, within, answer?.directives.below.get('element'));
  });
}

function tailQuery({ item, path }: Origin, length: number): Query {
  const steps = path.map((step) => `[${JSON.stringify(step)}]`).join('');
  return {
    ...item,
    select: (template) => `{
      let zl_tail = (${template}${steps} & [${'_, '.repeat(length + 1)}])[${length}],
      if zl_json.Marshal(zl_tail) != _|_ {element: zl_tail},
      if (zl_tail & {}) != _|_ if (zl_tail & 0) == _|_ {isStruct: true}
    }`,
  };
}
