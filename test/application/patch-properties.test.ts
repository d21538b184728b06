import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonMergePatch } from '../../functions/application/rendering/json-patches.ts';
import { mergePatch, type Templates } from '../../functions/application/rendering/merge.ts';
import { type Tree, toJson, toTree } from '../../functions/application/rendering/tree.ts';

const RUNS = { seed: 4, numRuns: 500 };
const FIXED: Templates = { accepts: () => false, tailOf: () => [] };

// Few names and values, so that the two sides often meet.
const field = fc.constantFrom('a', 'b', 'name', 'constructor', '__proto__');
const { struct } = fc.letrec<{ value: unknown; struct: Record<string, unknown> }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, 'x', null, 2n ** 60n),
    tie('struct'),
    fc.array(tie('value'), { maxLength: 2 }),
  ),
  struct: fc.array(fc.tuple(field, tie('value')), { maxLength: 3 }).map((entries) => Object.fromEntries(entries)),
}));
const names = fc.constantFrom('p', 'q', 'r', 's', 't');
const baseList = fc.uniqueArray(names).map((all) => all.map((name) => ({ name, old: 1 })));
const patchList = fc.array(names, { minLength: 1, maxLength: 6 }).map((all) => all.map((name, id) => ({ name, id })));

function merge(base: unknown, patch: unknown, directives: Pick<Tree, 'patchKey' | 'patchStrategy'> = {}) {
  const { tree, conflicts } = mergePatch(toTree(base), { ...toTree(patch), ...directives }, FIXED);
  return { value: toJson(tree), conflicts };
}

/** Every scalar, with its path. */
function leaves(value: unknown, path = ''): string[] {
  if (typeof value !== 'object' || value === null) return [`${path}=${typeof value} ${value}`];
  return Object.entries(value).flatMap(([step, inner]) => leaves(inner, `${path}/${step}`));
}

test('a plain merge holds all that either side held and nothing else, or else is a conflict both ways', () => {
  const outcomes = new Set<boolean>();
  fc.assert(
    fc.property(struct, struct, (base, patch) => {
      const { value, conflicts } = merge(base, patch);
      outcomes.add(conflicts.length > 0);
      expect(merge(patch, base).conflicts.map(String).sort()).toEqual(conflicts.map(String).sort());
      if (conflicts.length === 0) expect(new Set(leaves(value))).toEqual(new Set([...leaves(base), ...leaves(patch)]));
    }),
    RUNS,
  );
  expect(outcomes.size).toBe(2);
});

test('a patch that is empty, or the base itself, changes nothing', () => {
  fc.assert(
    fc.property(struct, fc.boolean(), (base, isEmpty) => {
      const { value, conflicts } = merge(base, isEmpty ? {} : base);
      expect([leaves(value), conflicts]).toEqual([leaves(base), []]);
    }),
    RUNS,
  );
});

test('a merge leaves both of its inputs as they were', () => {
  fc.assert(
    fc.property(struct, struct, (base, patch) => {
      const trees = [toTree(base), { ...toTree(patch), patchKey: 'name' }] as const;
      mergePatch(...trees, FIXED);
      jsonMergePatch(base, patch);
      expect(trees.map((tree) => leaves(toJson(tree)))).toEqual([leaves(base), leaves(patch)]);
    }),
    RUNS,
  );
});

test("a keyed merge keeps the base's order, loses no element of the patch, and is the same if repeated", () => {
  fc.assert(
    fc.property(baseList, patchList, (base, patch) => {
      const firsts = base.map(({ name }) => patch.find((element) => element.name === name));
      const expected = [
        ...base.map((element, index) => ({ ...element, ...firsts[index] })),
        ...patch.filter((element) => !firsts.includes(element)),
      ];
      expect(merge(base, patch, { patchKey: 'name' })).toEqual({ value: expected, conflicts: [] });
      expect(merge(expected, patch, { patchKey: 'name' })).toEqual({ value: expected, conflicts: [] });
    }),
    RUNS,
  );
});

test('replace, and retainKeys on matched elements, leave nothing of the base there', () => {
  fc.assert(
    fc.property(baseList, patchList, (base, patch) => {
      expect(merge(base, patch, { patchKey: 'name', patchStrategy: 'replace' }).value).toEqual(patch);
      const untouched = base.filter(({ name }) => !patch.some((element) => element.name === name));
      const { value } = merge(base, patch, { patchKey: 'name', patchStrategy: 'retainKeys' });
      expect(new Set(value as unknown[])).toEqual(new Set([...untouched, ...patch]));
    }),
    RUNS,
  );
});

test('a JSON merge patch sets all that it gives, and is the same if repeated', () => {
  fc.assert(
    fc.property(struct, struct, (base, patch) => {
      const once = jsonMergePatch(base, patch);
      const given = leaves(patch).filter((leaf) => !leaf.endsWith('null'));
      expect(leaves(once)).toEqual(expect.arrayContaining(given));
      expect(leaves(jsonMergePatch(once, patch))).toEqual(leaves(once));
    }),
    RUNS,
  );
});
