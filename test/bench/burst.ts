import { reconcileMessage } from '../../cli/sandbox/messages.ts';
import { TRIGGER_POLICY } from '../../cli/sandbox/shipped.ts';
import { startSink } from '../../cli/testing/index.ts';
import { Work } from '../../functions/work/kinds.ts';
import { refTo } from '../../shared/api/kind.ts';
import { deliver } from '../../shared/source/deliver.ts';
import { memoryOf, missesOf, printTable, scaled } from './support/figures.ts';
import { workOf } from './support/objects.ts';
import { inParallel, limitsOf, type Pod, podsOf, sourceOf, withCluster } from './support/rig.ts';

const source = sourceOf('work');
/** Fifty times what Knative lets through to a pod. */
const AT_ONCE = 1000;
const LEAST_EVENTS_PER_RUN = 10;

interface Burst {
  label: string;
  events: number;
  objects: number;
}

const BURSTS: Burst[] = [
  { label: 'One event', events: 1, objects: 1 },
  { label: 'One object', events: scaled(5000), objects: 1 },
  { label: 'Many objects', events: scaled(1000), objects: scaled(1000) },
];

/** Events for new Works go straight to one process, with nothing to hold them back, and are retried as by a Trigger. */
export function measure(): Promise<string[]> {
  return withCluster([source], async (cluster) => {
    const { api } = cluster;
    const startPod = await podsOf(cluster, source);
    const limit = limitsOf(source).mib;
    const rows: (string | number)[][] = [];
    const misses: string[] = [];
    for (const [number, { label, events, objects }] of BURSTS.entries()) {
      const nameOf = (index: number): string => `burst-${number}-${index % objects}`;
      await inParallel(objects, 16, (index) => api.create(Work, workOf(nameOf(index), 'text')));
      const sink = await startSink();
      const pod = await startPod({ K_SINK: sink.url });
      try {
        const began = performance.now();
        const { refused, broken } = await flood(pod, events, nameOf);
        const seconds = (performance.now() - began) / 1000;
        if (!pod.child.isRunning()) throw pod.child.failure();
        const { peak } = memoryOf(pod.child.pid);
        await pod.child.stop();
        const runs = pod.runs.length;
        const applied = (await api.list(Work)).filter(
          ({ metadata, status }) =>
            metadata.name.startsWith(`burst-${number}-`) &&
            status?.conditions?.some((each) => each.type === 'Applied' && each.status === 'True'),
        ).length;
        rows.push([label, events, applied, runs, refused, broken, `${seconds.toFixed(1)} s`, `${peak.toFixed(0)} MiB`]);
        misses.push(
          ...missesOf({
            [`${label}: runs do not coalesce`]: runs <= Math.max(objects, events / LEAST_EVENTS_PER_RUN),
            [`${label}: memory is over the Service's ${limit} MiB`]: peak < limit,
            [`${label}: an event failed with something other than 503`]: broken === 0,
            [`${label}: not every Work was applied`]: applied === objects,
          }),
        );
      } finally {
        await pod.child.stop('SIGKILL');
        await sink.stop();
      }
    }
    printTable(['Burst', 'Events', 'Works applied', 'Runs', '503s', 'Other failures', 'Time', 'Peak memory'], rows);
    return misses;
  });
}

async function flood(
  { url }: Pod,
  events: number,
  nameOf: (index: number) => string,
): Promise<{ refused: number; broken: number }> {
  const failures = { refused: 0, broken: 0 };
  const onRetry = (problem: string): void => void failures[problem.startsWith('answered 503') ? 'refused' : 'broken']++;
  await inParallel(events, AT_ONCE, (index) => {
    const message = reconcileMessage(refTo(Work, { name: nameOf(index), namespace: 'default' }));
    const { signal } = new AbortController();
    return deliver(url, message, TRIGGER_POLICY, { signal, onRetry }).catch(() => failures.broken++);
  });
  return failures;
}
