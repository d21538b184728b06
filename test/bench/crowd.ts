import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatch, TestCluster } from '../../cli/testing/index.ts';
import { ChaosEngine, ChaosSchedule } from '../../functions/chaos-schedule/kinds.ts';
import { InspectPlan, InspectRule, InspectTask, PREFIX } from '../../functions/inspect-plan/kinds.ts';
import type { Kind } from '../../shared/api/kind.ts';
import { timestamp } from '../../shared/time/timestamp.ts';
import { apiLoad } from './support/api-load.ts';
import { median, missesOf, printTable, quantile, scaled } from './support/figures.ts';
import { chaosSchedule } from './support/objects.ts';
import { inParallel, limitsOf, observe, sourceOf, withCluster, withConcurrency } from './support/rig.ts';

/** Races and coalescing move the calls for each object a little. Quadratic growth would be ten times over. */
const CALLS_SLACK = 1.25;
const PATIENCE = { timeoutMs: 600_000 };
const RULES = ['cpu', 'disk', 'network'];

interface Crowd {
  label: string;
  function: string;
  child: Kind;
  others: string[];
  prepare?(cluster: TestCluster): Promise<unknown>;
  /** Creates the objects, with one call each, and resolves when all are due. Gives each one's time. */
  gather(cluster: TestCluster, names: string[], dispatch: Dispatch): Promise<Map<string, number>>;
  /** Whatever else must hold at the end. */
  isSound?(cluster: TestCluster, count: number): Promise<boolean>;
}

interface Result {
  count: number;
  ranOnce: number;
  isSound: boolean;
  calls: number;
  objectsRead: number;
  lateMs: number[];
}

const CROWDS: Crowd[] = [
  {
    label: `plans sharing ${RULES.length} rules`,
    function: 'inspect-plan',
    child: InspectTask,
    others: [InspectRule.plural],
    prepare: ({ api }) => Promise.all(RULES.map((name) => api.create(InspectRule, { metadata: { name }, spec: {} }))),
    async gather({ api }, names) {
      const due = new Map<string, number>();
      // One after another, as kubectl would.
      for (const name of names) {
        due.set(name, Date.now());
        await api.create(InspectPlan, { metadata: { name }, spec: { ruleNames: RULES.map((name) => ({ name })) } });
      }
      return due;
    },
    isSound: async ({ api }, count) =>
      (await api.list(InspectRule)).every(
        ({ metadata }) => metadata.annotations?.[`${PREFIX}join-plan-num`] === String(count),
      ),
  },
  {
    label: 'schedules due in one second',
    function: 'chaos-schedule',
    child: ChaosEngine,
    others: [],
    async gather({ api }, names, dispatch) {
      const at = Math.ceil((Date.now() + 5000 + names.length * 20) / 1000) * 1000;
      const schedule = { once: { executionTime: timestamp(new Date(at)) } };
      await inParallel(names.length, 8, (index) =>
        api.create(ChaosSchedule, chaosSchedule(`${names[index]}`, schedule)),
      );
      await dispatch.settled(PATIENCE);
      if (Date.now() > at) console.log('The alarms were not all set in time, so the lateness includes setting them.\n');
      await sleep(at + 500 - Date.now());
      return new Map(names.map((name) => [name, at]));
    },
  },
];

/** Many objects that all need a run at once, delivered to one process by the sandbox's dispatcher. */
export async function measure(): Promise<string[]> {
  const rows: (string | number)[][] = [];
  const misses: string[] = [];
  for (const crowd of CROWDS) {
    const source = sourceOf(crowd.function);
    const runWith = (count: number): Promise<Result> =>
      withCluster([source], (cluster) => withConcurrency(limitsOf(source).requests, () => run(crowd, cluster, count)));
    const small = await runWith(scaled(100));
    const large = await runWith(small.count * 10);
    for (const { count, ranOnce, calls, objectsRead, lateMs } of [small, large]) {
      const late = [median(lateMs), quantile(lateMs, 1)].map((ms) => `${(ms / 1000).toFixed(1)} s`);
      const label = `${count.toLocaleString('en-US')} ${crowd.label}`;
      rows.push([label, ranOnce, calls, (calls / count).toFixed(1), objectsRead, ...late]);
    }
    misses.push(
      ...missesOf({
        [`${crowd.label}: not each ran exactly once`]: [small, large].every(({ count, ranOnce }) => ranOnce === count),
        [`${crowd.label}: some ran early`]: [small, large].every(({ lateMs }) => quantile(lateMs, 0) >= 0),
        [`${crowd.label}: the end state is wrong`]: small.isSound && large.isSound,
        [`${crowd.label}: API calls grow faster than the count`]: large.calls <= small.calls * 10 * CALLS_SLACK,
      }),
    );
  }
  printTable(['Crowd', 'Ran once', 'API calls', 'For each', 'Objects read', 'Late, median', 'Late, most'], rows);
  return misses;
}

async function run(crowd: Crowd, cluster: TestCluster, count: number): Promise<Result> {
  const source = sourceOf(crowd.function);
  const resources = [source.definition.for.plural, crowd.child.plural, 'pingsources', 'events', ...crowd.others];
  const names = Array.from({ length: count }, (_, index) => `crowd-${index}`);
  const runs = new Map(names.map((name): [string, number[]] => [name, []]));
  await crowd.prepare?.(cluster);
  const stopObserving = await observe(cluster, [crowd.child], ({ metadata }, isNew) => {
    if (isNew) runs.get(metadata.ownerReferences?.[0]?.name ?? '')?.push(Date.now());
  });
  try {
    const dispatch = await cluster.dispatch([source], { sweeps: false });
    const before = await apiLoad(cluster, resources);
    const due = await crowd.gather(cluster, names, dispatch);
    await dispatch.settled(PATIENCE);
    const after = await apiLoad(cluster, resources);
    return {
      count,
      ranOnce: [...runs.values()].filter(({ length }) => length === 1).length,
      isSound: (await crowd.isSound?.(cluster, count)) ?? true,
      calls: after.calls - before.calls - count,
      objectsRead: after.objectsRead - before.objectsRead,
      lateMs: [...runs].flatMap(([name, times]) => times.map((time) => time - (due.get(name) ?? Number.NaN))),
    };
  } finally {
    stopObserving();
  }
}
