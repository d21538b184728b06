import { EventEmitter, on, setMaxListeners } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Child, startChild } from '../../cli/cluster/index.ts';
import { reconcileMessage } from '../../cli/sandbox/messages.ts';
import { startSink, type TestCluster } from '../../cli/testing/index.ts';
import { type KubeObject, refTo } from '../../shared/api/kind.ts';
import { post } from '../../shared/source/deliver.ts';
import { kindsToWatch } from '../../shared/source/kinds.ts';
import type { EventMessage } from '../../shared/source/message.ts';
import { runSource } from '../../shared/source/source.ts';
import { drawChart } from './support/chart.ts';
import { CONTESTS, type Contest } from './support/contests.ts';
import { median, memoryOf, missesOf, printTable, rounds, scaled } from './support/figures.ts';
import { observe, podsOf, sourceOf, withCluster } from './support/rig.ts';

const MAX_WARM_RATIO = 1.5;
const WARM_UP = scaled(30);
const IDLE_MS = 2000;
const PATIENCE_MS = 30_000;
const CHART = new URL('../../docs/performance.svg', import.meta.url);

interface Figures {
  firstWriteMs: number;
  firstResultMs: number;
  warmMs: number;
  idleMib: number;
}

interface Outcome {
  contest: Contest;
  ours: Figures;
  theirs: Figures;
  /** Warm, with neither Broker nor activator. */
  directMs: number;
}

/** One contest's cluster, with a watch on all that is written there. */
interface Arena {
  contest: Contest;
  cluster: TestCluster;
  changes: EventEmitter;
}

/** Starts a process that is to reconcile the object. */
type Starter = (object?: KubeObject) => Promise<Child>;

/** Each function beside the Go controller that it replaces, on the same API server. */
export async function measure(): Promise<string[]> {
  const outcomes: Outcome[] = [];
  for (const contest of CONTESTS) {
    const program = process.env[contest.setting];
    if (program) outcomes.push(await withCluster([sourceOf(contest.function)], (each) => hold(contest, each, program)));
    else console.log(`Not measured: ${contest.function}. Set ${contest.setting} to ${contest.peer}'s controller.\n`);
  }
  if (outcomes.length === CONTESTS.length && scaled(100) === 100) writeFileSync(CHART, chartOf(outcomes));
  return outcomes.length > 0 ? report(outcomes) : [];
}

async function hold(contest: Contest, cluster: TestCluster, program: string): Promise<Outcome> {
  const source = sourceOf(contest.function);
  const arena = { contest, cluster, changes: new EventEmitter() };
  await contest.prepare?.(cluster);
  const startPod = await podsOf(cluster, source);
  const sink = await startSink();
  const stopObserving = await observe(cluster, contest.kinds, (object) =>
    arena.changes.emit('change', object, performance.now()),
  );

  const startOurs: Starter = async (object) => {
    const { child, url } = await startPod({ K_SINK: sink.url });
    const message = object && reconcileMessage(refTo(source.definition.for, object.metadata));
    // The write is what is waited for, and the process is killed without regard for its answer.
    if (message) post(url, message, undefined, AbortSignal.timeout(PATIENCE_MS)).catch(() => {});
    return child;
  };
  const env = { KUBECONFIG: cluster.kubeconfig, WATCH_NAMESPACE: 'default', TZ: 'UTC' };
  const startTheirs: Starter = async () => startChild(program, contest.flags(cluster.kubeconfig), { env });

  try {
    const [ours, theirs]: [Start[], Start[]] = [[], []];
    for (let round = 0; round < rounds(); round++) {
      const idleMs = round === 0 ? IDLE_MS : 0;
      ours.push(await timeStart(arena, `ours-${round}`, startOurs, idleMs));
      theirs.push(await timeStart(arena, `theirs-${round}`, startTheirs, idleMs));
    }

    const peer = await startTheirs();
    const theirsWarm = await timeChanges(arena, 'theirs').finally(() => peer.stop('SIGKILL'));
    await clear(arena);
    const dispatch = await cluster.dispatch([source], { sweeps: false, idleMs: PATIENCE_MS });
    const oursWarm = await timeChanges(arena, 'ours').finally(dispatch.stop);
    await clear(arena);
    const pod = await startPod({ K_SINK: sink.url });
    const directMs = await timeDirectChanges(arena, pod.url).finally(() => pod.child.stop('SIGKILL'));
    return { contest, ours: figuresOf(ours, oursWarm), theirs: figuresOf(theirs, theirsWarm), directMs };
  } finally {
    stopObserving();
    await sink.stop();
  }
}

type Start = Omit<Figures, 'warmMs'>;

/** One object is waiting, and it is the only one. */
async function timeStart(arena: Arena, name: string, start: Starter, idleMs: number): Promise<Start> {
  const { contest, cluster } = arena;
  const creation = changesIn(arena);
  const object = await contest.change(cluster, name, 0);
  await until(creation, ({ metadata }) => metadata.resourceVersion === object.metadata.resourceVersion);

  const [writes, results] = [changesIn(arena), changesIn(arena)];
  const began = performance.now();
  const child = await start(object);
  try {
    const firstWriteMs = (await until(writes, () => true)) - began;
    const firstResultMs = (await until(results, (each) => contest.isResult(each, name, 0))) - began;
    await sleep(idleMs);
    return { firstWriteMs, firstResultMs, idleMib: memoryOf(child.pid).now };
  } catch (cause) {
    throw new Error(`no result for ${name}: ${child.failure().message}`, { cause });
  } finally {
    await child.stop('SIGKILL');
    await clear(arena);
  }
}

async function timeChanges(arena: Arena, name: string): Promise<number> {
  const times: number[] = [];
  for (let turn = 0; turn < WARM_UP + 2 * rounds(); turn++) {
    if (turn >= WARM_UP) await sleep(turn === WARM_UP ? IDLE_MS : arena.contest.pauseMs);
    const changes = changesIn(arena);
    const began = performance.now();
    await arena.contest.change(arena.cluster, name, turn);
    times.push((await until(changes, (each) => arena.contest.isResult(each, name, turn))) - began);
  }
  return median(times.slice(WARM_UP));
}

/** The watch's events are posted straight to the function, as by a source whose sink is the Service. */
async function timeDirectChanges(arena: Arena, url: string): Promise<number> {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const { connection } = arena.cluster;
  const kinds = kindsToWatch([sourceOf(arena.contest.function).definition]);
  // An event that is lost leaves a change without its result, which ends the measure.
  const onEvent = (message: EventMessage): void => void post(url, message, undefined, signal).catch(() => {});
  let watching = 0;
  await new Promise<void>((resolve, onError) => {
    const onList = (): void => void (++watching === kinds.length && resolve());
    runSource({ connection, kinds, namespace: 'zeroloop', signal, onEvent, onList, onError });
  });
  return timeChanges(arena, 'direct').finally(() => stopping.abort());
}

function changesIn({ changes }: Arena): AsyncIterable<unknown[]> {
  return on(changes, 'change', { signal: AbortSignal.timeout(PATIENCE_MS) });
}

/** When the watch reported it. */
async function until(changes: AsyncIterable<unknown[]>, isWanted: (object: KubeObject) => boolean): Promise<number> {
  for await (const [object, at] of changes) if (isWanted(object as KubeObject)) return at as number;
  throw new Error('the watch has ended');
}

async function clear({ contest, cluster: { api } }: Arena): Promise<void> {
  // A write of the process that was killed may still land.
  await sleep(50);
  for (const { unchecked: kind } of contest.kinds) {
    for (const object of await api.list(kind)) {
      await api.delete(kind, await api.patch(kind, object, { metadata: { finalizers: null } }));
    }
  }
}

function figuresOf(starts: Start[], warmMs: number): Figures {
  return {
    firstWriteMs: median(starts.map((start) => start.firstWriteMs)),
    firstResultMs: median(starts.map((start) => start.firstResultMs)),
    warmMs,
    idleMib: starts[0]?.idleMib ?? Number.NaN,
  };
}

function report(outcomes: Outcome[]): string[] {
  const row = (label: string, each: Figures, ratio = '', direct = ''): string[] => [
    label,
    `${each.firstWriteMs.toFixed(0)} ms`,
    `${each.firstResultMs.toFixed(0)} ms`,
    `${each.warmMs.toFixed(1)} ms`,
    ratio,
    direct,
    `${each.idleMib.toFixed(0)} MiB`,
  ];
  printTable(
    [
      'Program',
      'Start to first write',
      'Start to result',
      'Change to result, warm',
      '× peer',
      'Without the Broker',
      'Resident, idle',
    ],
    outcomes.flatMap(({ contest, ours, theirs, directMs }) => [
      row(contest.function, ours, (ours.warmMs / theirs.warmMs).toFixed(2), `${directMs.toFixed(1)} ms`),
      row(`${contest.peer} (Go)`, theirs),
    ]),
  );
  return outcomes.flatMap(({ contest: { function: name, peer }, ours, theirs }) =>
    missesOf({
      [`${name} makes its first write later than ${peer}`]: ours.firstWriteMs < theirs.firstWriteMs,
      [`${name}, warm, takes over ${MAX_WARM_RATIO} times as long as ${peer}`]:
        ours.warmMs <= theirs.warmMs * MAX_WARM_RATIO,
    }),
  );
}

function chartOf(outcomes: Outcome[]): string {
  const panel = (title: string, figure: keyof Figures, digits: number) => ({
    title,
    digits,
    pairs: outcomes.map(({ ours, theirs }): [number, number] => [ours[figure], theirs[figure]]),
  });
  return drawChart({
    series: ['zeroloop', 'the Go controller'],
    rows: outcomes.map(({ contest }) => [contest.function, `beside ${contest.peer}`]),
    panels: [
      panel('Start to first write (ms)', 'firstWriteMs', 0),
      panel('Change to result, warm (ms)', 'warmMs', 1),
      panel('Resident while up (MiB)', 'idleMib', 0),
    ],
  });
}
