import fc from 'fast-check';
import { expect, test } from 'vitest';
import { itemsOf } from '../../functions/work/items.ts';
import { ledgerName } from '../../functions/work/ledger.ts';
import { planBatches } from '../../functions/work/plan.ts';
import { statusOf } from '../../functions/work/status.ts';
import { job, map } from './fixtures.ts';

const NOW = new Date('2030-01-01T00:00:00Z');
const workOf = (manifests) => ({ metadata: { generation: 1 }, spec: { workload: { manifests } } });

/** The Work after a pass that reached these items. */
function after(work, reached, problem = undefined) {
  const results = new Map(reached.map(({ index, id }) => [index, { id, exists: true, problem }]));
  return { ...work, status: statusOf(work, itemsOf(work), results, NOW) };
}

test('however little each run gets done, every manifest is reached once', () => {
  const sizes = fc.integer({ min: 1, max: 130 });
  const property = fc.property(sizes, sizes, (count, perRun) => {
    let work = workOf(Array.from({ length: count }, (_, i) => (i % 3 ? map : job)(`m${i}`)));
    const items = itemsOf(work);
    for (let done = 0; done < count; done += perRun) {
      expect(work.status?.conditions[0].status).not.toBe('True');
      work = after(work, planBatches(work, items, 0.5).flat().slice(0, perRun));
    }
    expect(work.status.conditions[0].status).toBe('True');
    expect(new Set(planBatches(work, items, 0.7).flat())).toEqual(new Set(items));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a drift check keeps the order of the waves, and the first of them apart', () => {
  const fresh = workOf([job('a'), map('a'), { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a' } }]);
  const kindsOf = (work) => planBatches(work, itemsOf(work), 0.9).map((batch) => batch.map(({ id }) => id.kind));
  expect(kindsOf(fresh)).toEqual([['Namespace'], ['ConfigMap'], ['Job']]);
  expect(kindsOf(after(fresh, itemsOf(fresh)))).toEqual([['Namespace'], ['ConfigMap', 'Job']]);
});

test('a refusal that differs only in ids, times or order leaves the status as it is', () => {
  const fresh = workOf([map('a')]);
  const items = itemsOf(fresh);
  const failed = after(fresh, items, 'denied [b, a], request 4f1c-ab at 10:00:01');
  expect(after(failed, items, 'denied [a, b], request cd-77e0 at 10:00:09')).toEqual(failed);
  expect(after(failed, items, 'quota exceeded')).not.toEqual(failed);
});

test('long names that differ only at the end get different ledgers', () => {
  const [a, b] = ['a', 'b'].map((end) => ledgerName({ namespace: 'spoke', name: 'w'.repeat(252) + end }));
  expect([a === b, a.length]).toEqual([false, 253]);
});
