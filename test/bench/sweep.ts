import { startBroker } from '../../cli/sandbox/broker.ts';
import { sweepMessage } from '../../cli/sandbox/messages.ts';
import { TRIGGER_POLICY } from '../../cli/sandbox/shipped.ts';
import type { TestCluster } from '../../cli/testing/index.ts';
import { Cluster, Remedy } from '../../functions/remedy/kinds.ts';
import { deliver } from '../../shared/source/deliver.ts';
import type { EventMessage } from '../../shared/source/message.ts';
import { memoryOf, missesOf, printTable, scaled } from './support/figures.ts';
import { memberCluster } from './support/objects.ts';
import { inParallel, limitsOf, podsOf, sourceOf, withCluster, withConcurrency } from './support/rig.ts';

const MAX_TIME_RATIO = 12;
const MAX_MEMORY_RATIO = 1.5;
const source = sourceOf('remedy');

interface Sweep {
  count: number;
  seconds: number;
  peakMib: number;
  missed: number;
}

/** Every Cluster lacks its action, and no event has said so. One process both sweeps and reconciles. */
export async function measure(): Promise<string[]> {
  const sweepOver = (count: number): Promise<Sweep> =>
    withCluster([source], (cluster) => withConcurrency(limitsOf(source).requests, () => sweep(cluster, count)));
  const small = await sweepOver(scaled(1000));
  const large = await sweepOver(small.count * 10);
  printTable(
    ['Objects', 'Time', '× the smaller', 'Peak memory', '× the smaller', 'Missed'],
    [small, large].map(({ count, seconds, peakMib, missed }) => [
      count,
      `${seconds.toFixed(1)} s`,
      (seconds / small.seconds).toFixed(1),
      `${peakMib.toFixed(0)} MiB`,
      (peakMib / small.peakMib).toFixed(2),
      missed,
    ]),
  );
  return missesOf({
    [`the larger sweep takes over ${MAX_TIME_RATIO} times as long`]: large.seconds <= small.seconds * MAX_TIME_RATIO,
    [`the larger sweep takes over ${MAX_MEMORY_RATIO} times the memory`]:
      large.peakMib <= small.peakMib * MAX_MEMORY_RATIO,
    'a sweep missed objects': small.missed + large.missed === 0,
  });
}

async function sweep(cluster: TestCluster, count: number): Promise<Sweep> {
  const { api } = cluster;
  await api.create(Remedy, { metadata: { name: 'always' }, spec: { actions: ['TrafficControl'] } });
  await inParallel(count, 16, (index) => api.create(Cluster, memberCluster(`member-${index}`)));

  const deliveries: Promise<unknown>[] = [];
  const send = (message: EventMessage): void => {
    const signal = new AbortController().signal;
    // An event that is given up on shows as a missed object.
    deliveries.push(deliver(pod.url, message, TRIGGER_POLICY, { signal }).catch(() => {}));
  };
  const broker = await startBroker(send);
  // At the default rate, the time would be that of the pacing alone.
  const pod = await (await podsOf(cluster, source))({ K_SINK: broker.url, ZEROLOOP_FANOUT_RATE: '10000' });
  try {
    const began = performance.now();
    send(sweepMessage(source.definition.name));
    // The list grows while it is walked.
    for (const delivery of deliveries) await delivery;
    const seconds = (performance.now() - began) / 1000;
    const mended = (await api.list(Cluster)).filter(({ status }) => status?.remedyActions?.length);
    return { count, seconds, peakMib: memoryOf(pod.child.pid).peak, missed: count - mended.length };
  } finally {
    await pod.child.stop('SIGKILL');
    await broker.close();
  }
}
