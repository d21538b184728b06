import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { runFaults } from '../../cli/testing/index.ts';
import { ConfigMap } from '../application/fixtures.ts';
import definition, { Errand } from './careless/index.ts';
import { scenarios } from './scenarios.ts';
import { key, remove, settle, steps } from './support.ts';

const TIMEOUT_MS = 600_000;

test.each([
  { names: ['update'], sample: 6, points: 30 },
  { names: ['approve', 'share-leave', 'keep-release'], sample: 2, points: 6 },
])(
  'the functions come through a slice of $names',
  async ({ names, sample, points }) => {
    const results = await runFaults(
      scenarios.filter(({ name }) => names.includes(name)),
      // The outcome of these two depends on timing, so a failure might not repeat. `npm run faults` has them.
      { sample, only: (point) => !/\/(restart|repeat)\//.test(point) },
    );
    expect(results.filter(({ problems }) => problems.length > 0)).toEqual([]);
    expect(results).toHaveLength(points);
  },
  TIMEOUT_MS,
);

describe('a function with a guard removed', () => {
  const source = { definition, entry: fileURLToPath(new URL('careless/index.ts', import.meta.url)) };
  const CASES = [
    ['claim', 'die/PATCH errands/post #2', 'duplicate child: ConfigMap default/post-2'],
    ['reminder', '500/POST pingsources #1', 'lost alarm: PingSource zeroloop/careless-post-'],
    ['doubt', '500/GET configmaps/post-1 #1', 'wrong deletion: ConfigMap default/post-1'],
    ['doubt', '500/GET configmaps/post-1 #1', 'end state: ConfigMap default/post-1 is missing'],
    ['watched', '500/GET configmaps/post-1 #1', 'forbidden: the child is gone'],
    ['retry', '500/GET configmaps #1', 'stuck finalizer: Errand default/post'],
    ['quiet', '500/GET configmaps/post-1 #1', 'endless echo: update Errand default/post'],
  ];
  const add = (without) => (world) => world.api.create(Errand, { metadata: key('post'), without });
  const removeErrand = (world) => remove(world, Errand, 'post');
  const creating = (name) => ({ name, source, change: add(name), newer: removeErrand });
  const deleting = (name) => ({ name, source, before: steps(add(name), settle), change: removeErrand, newer: settle });
  const forbidden = { 'the child is gone': (at) => at.isOver && !at.get(ConfigMap, key('post-1')) };
  const controlOf = (guard) => (guard === 'retry' ? 'intact-deletion' : 'intact');
  let problemsAt;

  beforeAll(async () => {
    const points = CASES.flatMap(([guard, at]) => [`careless/${guard}/${at}`, `careless/${controlOf(guard)}/${at}`]);
    const results = await runFaults(
      [
        ...['intact', 'claim', 'reminder', 'doubt', 'quiet'].map(creating),
        { ...creating('doubt'), name: 'watched', forbidden },
        ...['intact-deletion', 'retry'].map(deleting),
      ],
      { only: (point) => points.includes(point) },
    );
    problemsAt = (name, at) => results.find(({ point }) => point === `careless/${name}/${at}`).problems;
  }, TIMEOUT_MS);

  test.each(CASES)('without %s, is caught at %s: %s', (guard, at, problem) => {
    expect(problemsAt(guard, at)).toContainEqual(expect.stringContaining(problem));
    expect(problemsAt(controlOf(guard), at)).toEqual([]);
  });
});
