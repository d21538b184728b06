import { setMaxListeners } from 'node:events';
import { messageOf } from '../../shared/api/errors.ts';
import type { ObjectRef } from '../../shared/api/kind.ts';
import type { Connection } from '../../shared/connection/connection.ts';
import { type DeliveryPolicy, deliver, SOURCE_POLICY } from '../../shared/source/deliver.ts';
import type { EventMessage } from '../../shared/source/message.ts';
import type { FunctionSource } from '../functions.ts';
import { DEFAULT_NAMESPACE } from '../manifests/manifest.ts';
import { filtersOf, passes } from '../manifests/trigger.ts';
import { type Activator, type Instance, startActivator } from './activator.ts';
import { startBroker } from './broker.ts';
import { portIn } from './launch.ts';
import { runText } from './log.ts';
import { reconcileMessage, sweepMessage } from './messages.ts';
import { type Notice, noticeOf, type Run } from './notice.ts';
import { Pinger, type PingSource, pingMessage } from './ping.ts';
import { attributesOf, sweepOf, TRIGGER_POLICY } from './shipped.ts';
import { startTimers } from './timers.ts';
import { Traffic } from './traffic.ts';
import { createWatches } from './watches.ts';

export interface DispatchOptions {
  /** The sweep after the install, and the periodic ones. Default: on. */
  sweeps?: boolean | undefined;
  /** How long a function stays up after its last request. Default: 3 s. */
  idleMs?: number | undefined;
  /** Settings for every function. */
  env?: Record<string, string> | undefined;
  /** The Broker loses each event for which this is true. */
  drop?(event: EventMessage): boolean;
}

export interface DispatcherOptions extends DispatchOptions {
  functions: FunctionSource[];
  /** As PingSources (the default), or in this process alone. With timers, functions get no `K_SINK`. */
  alarms?: 'stored' | 'timers';
  /** May watch the functions' kinds and, for stored alarms, PingSources. */
  connection: Connection;
  /** Starts the function's process with these settings added, and reports each line that it prints. */
  launch(source: FunctionSource, env: Record<string, string>, onLine: (line: string) => void): Promise<Instance>;
  notify(notice: Notice): void;
}

export interface Dispatcher {
  /** The functions' `K_SINK`. */
  brokerUrl: string;
  /** Where a request wakes the function. */
  urlOf(name: string): string;
  /** The names of the functions that are not at zero. */
  awake(): string[];
  /** Sweeps every function now, even with sweeps off. Resolves when each has answered, before its fan-out is done. */
  sweep(): Promise<void>;
  /** Waits until no event has been in flight, or waiting for a retry, for `quietMs`. An armed alarm is neither. */
  settled(limits?: { quietMs?: number; timeoutMs?: number }): Promise<void>;
  /** Serves a new version of one of the functions from now on, and sweeps it. */
  replace(source: FunctionSource): Promise<void>;
  stop(): Promise<void>;
}

const namespace = DEFAULT_NAMESPACE;
const RECENT_RUNS = 5;

/** Plays Knative's part for the functions, as knative/ sets it up. Resolves once no change can be missed. */
export async function startDispatcher(options: DispatcherOptions): Promise<Dispatcher> {
  let { functions } = options;
  const { connection, env = {}, sweeps = true, idleMs = 3000 } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const traffic = new Traffic();
  const activators = new Map<string, Activator>();
  const instanceOf = (name: string): string => env.ZEROLOOP_INSTANCE ?? name;
  const recentRuns: Run[] = [];

  const timers = options.alarms === 'timers' ? startTimers(ringTimer) : undefined;

  function ringTimer(name: string, object: ObjectRef): void {
    notify({ type: 'due', function: name, object });
    send(urlOf(name), reconcileMessage(object), TRIGGER_POLICY, name);
  }

  function notify(notice: Notice): void {
    if (notice.type === 'ran' && notice.function) timers?.after(notice.function, notice.run);
    if (notice.type === 'ran' && recentRuns.push(notice.run) > RECENT_RUNS) recentRuns.shift();
    options.notify(notice);
  }

  function urlOf(name: string): string {
    const activator = activators.get(name);
    if (!activator) throw new Error(`no function named "${name}" is dispatched`);
    return activator.url;
  }

  async function send(url: string, message: EventMessage, policy: DeliveryPolicy, to?: string): Promise<void> {
    const onRetry = (problem: string, waitMs: number): void =>
      notify({ type: 'retrying', function: to, problem, waitMs });
    try {
      await traffic.during(() => deliver(url, message, policy, { signal, onRetry }));
    } catch (error) {
      const problem = `gave up on a ${message.headers['ce-type']} event: ${messageOf(error)}`;
      if (!signal.aborted) notify({ type: 'problem', function: to, problem });
    }
  }

  const broker = await startBroker((message) => {
    if (options.drop?.(message)) return;
    const attributes = attributesOf(message);
    for (const { definition } of functions) {
      const { name } = definition;
      if (passes(filtersOf(definition, instanceOf(name)), attributes)) send(urlOf(name), message, TRIGGER_POLICY, name);
    }
  });

  for (const source of functions) {
    const { name } = source.definition;
    const settings = timers ? env : { K_SINK: broker.url, K_SERVICE: name, ZEROLOOP_NAMESPACE: namespace, ...env };
    const onLine = (line: string): void => {
      if (!portIn(line)) notify({ ...noticeOf(line), function: name });
    };
    const activator = await startActivator({
      idleMs,
      traffic,
      launch: () => options.launch(source, settings, onLine),
      notify: (change) => notify({ ...change, function: name }),
    });
    activators.set(name, activator);
  }

  /** Only our own addresses are rung: in a cluster that has Knative, the rest are Knative's to ring. */
  function sinkOf({ spec: { sink } }: PingSource): string | undefined {
    if (sink?.ref) return sink.ref.kind === 'Broker' ? broker.url : activators.get(sink.ref.name ?? '')?.url;
    const ours = [broker, ...activators.values()].map(({ url }) => url);
    return ours.some((url) => `${sink?.uri}/`.startsWith(`${url}/`)) ? sink?.uri : undefined;
  }

  function ring(source: PingSource): void {
    const url = sinkOf(source);
    if (!url) throw new Error('its sink is neither the Broker nor a function of this sandbox');
    const message = pingMessage(source);
    const { 'ce-function': instance, 'ce-id': eventId = '' } = message.headers;
    notify({ type: 'rang', function: instance, pingSource: source.metadata.name, eventId });
    send(url, message, SOURCE_POLICY);
  }

  const complain = (error: unknown): void => notify({ type: 'problem', problem: messageOf(error) });
  const stored = new Pinger(ring, complain);
  const periodic = new Pinger(ring, complain);
  const { watchKindsOf, watchAlarms, ended } = createWatches({
    connection,
    namespace,
    signal,
    onEvent: (message) => void send(broker.url, message, SOURCE_POLICY),
    onProblem: complain,
  });

  async function stop(): Promise<void> {
    stopping.abort();
    timers?.stop();
    await ended();
    for (const pinger of [stored, periodic]) pinger.armOnly([]);
    await Promise.all([...activators.values()].map((activator) => activator.stop()));
    await broker.close();
  }

  async function sweep(sources: FunctionSource[] = functions): Promise<void> {
    const names = sources.map(({ definition }) => definition.name);
    await Promise.all(names.map((name) => send(urlOf(name), sweepMessage(instanceOf(name)), TRIGGER_POLICY, name)));
  }

  try {
    await Promise.all([watchKindsOf(functions), timers ? undefined : watchAlarms(stored)]);
  } catch (error) {
    await stop();
    throw error;
  }

  if (sweeps) {
    periodic.armOnly(functions.map(({ definition }) => sweepOf(definition, instanceOf(definition.name))));
    sweep();
  }

  return {
    brokerUrl: broker.url,
    urlOf,
    awake: () => [...activators].filter(([, activator]) => activator.isAwake()).map(([name]) => name),
    sweep: () => sweep(),
    async replace(source): Promise<void> {
      const { name } = source.definition;
      functions = functions.map((old) => (old.definition.name === name ? source : old));
      activators.get(name)?.sleep();
      await watchKindsOf(functions);
      sweep([source]);
    },
    async settled({ quietMs = 750, timeoutMs = 60_000 } = {}): Promise<void> {
      if (await traffic.fallsQuiet(quietMs, AbortSignal.timeout(timeoutMs))) return;
      throw new Error(`events have not died out; the last runs:\n${recentRuns.map(runText).join('\n')}`);
    },
    stop,
  };
}
