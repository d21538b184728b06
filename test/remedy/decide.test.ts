import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dormancyWarnings, hasActions, wantedActions } from '../../functions/remedy/decide.ts';

const vectors = JSON.parse(readFileSync(new URL('vectors.json', import.meta.url), 'utf8'));
const cluster = (status) => ({ metadata: { name: 'member1' }, status });
const remedy = (spec) => ({ metadata: { name: 'r' }, spec });

test.each(vectors)('as the Go controller: $name', ({ cluster, remedies, actions }) => {
  expect(wantedActions(cluster, remedies)).toEqual(actions);
});

test('actions are in code point order without repeats, whatever the order of the Remedies', () => {
  const action = fc.string({ unit: fc.constantFrom('a', 'B', 'é', '\uff5e', '😀'), maxLength: 2 });
  const rank = (text) => [...text].map((c) => c.codePointAt(0).toString(16).padStart(6, '0')).join('');
  fc.assert(
    fc.property(fc.array(fc.array(action)), (lists) => {
      const remedies = lists.map((actions) => remedy({ actions }));
      const expected = [...new Set(lists.flat().map(rank))].sort();
      expect(wantedActions(cluster(), remedies).map(rank)).toEqual(expected);
      expect(wantedActions(cluster(), remedies.toReversed()).map(rank)).toEqual(expected);
    }),
    { seed: 1 },
  );
});

test('an absent list equals an empty one, and order counts', () => {
  expect(hasActions(cluster(), [])).toBe(true);
  expect(hasActions(cluster({ remedyActions: [] }), [])).toBe(true);
  expect(hasActions(cluster({ remedyActions: ['b', 'a'] }), ['a', 'b'])).toBe(false);
  expect(hasActions(cluster({ remedyActions: ['a'] }), ['a', 'b'])).toBe(false);
});

test.each([
  [{}, []],
  [{ clusterAffinity: { clusterNames: ['other'] }, decisionMatches: [{}] }, []],
  [{ clusterAffinity: {} }, ['spec.clusterAffinity']],
  [{ clusterAffinity: { clusterNames: [] }, decisionMatches: [] }, ['spec.clusterAffinity', 'spec.decisionMatches']],
])('%j draws warnings for %j', (spec, fields) => {
  expect(dormancyWarnings(remedy(spec))).toEqual(fields.map((field) => expect.stringContaining(field)));
});
