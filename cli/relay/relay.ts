import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../shared/api/errors.ts';
import { SWEEP } from '../../shared/runtime/event-types.ts';
import type { Log } from '../../shared/runtime/log.ts';
import { type DeliveryPolicy, deliver, SOURCE_POLICY } from '../../shared/source/deliver.ts';
import { type EventMessage, toMessage } from '../../shared/source/message.ts';
import { describeWatched, runSource } from '../../shared/source/source.ts';
import { ANSWER_TIMEOUT_SECONDS } from '../manifests/trigger.ts';
import { Outbox } from './outbox.ts';
import type { RelaySettings } from './settings.ts';
import { createSweeper } from './sweeper.ts';

export interface Relay {
  /** The kinds whose changes would go unseen now. */
  unwatched(): string[];
  /** Stops watching, and gives the events in hand a moment to go out. The next start's sweep covers the rest. */
  stop(): Promise<void>;
}

const POLICY: DeliveryPolicy = {
  waitsMs: SOURCE_POLICY.waitsMs,
  // The sink may be the function itself, which answers only after its run.
  timeoutMs: (ANSWER_TIMEOUT_SECONDS + 50) * 1000,
  // A Broker answers 500 while its dispatcher is down, which Knative's sources do not retry.
  judge: (status, body) => (status >= 500 ? 'retry' : SOURCE_POLICY.judge(status, body)),
};
const MOST_IN_FLIGHT = 100;
const MOST_WAITING = 10_000;
const DRAIN_MS = 5000;

/** Every change leads to an event that the sink takes, or else to a sweep that it takes. */
export function startRelay(
  { instance, connection, kinds, sink, namespace, silenceMs }: RelaySettings,
  log: Log,
): Relay {
  const [watching, sending] = [new AbortController(), new AbortController()];
  setMaxListeners(0, watching.signal, sending.signal);
  const { signal } = sending;
  // Addressed, so that no other instance of the function is woken for a cluster that is not its own.
  const send = ({ headers, body }: EventMessage, policy: DeliveryPolicy): Promise<void> =>
    deliver(sink, { headers: { ...headers, 'ce-function': instance }, body }, policy, { signal });

  const askForSweep = createSweeper({
    signal,
    send: () => send(toMessage({ type: SWEEP, source: 'zeroloop/relay' }, ''), { ...POLICY, waitsMs: [] }),
    onTaken: (reasons) => log('info', { message: 'asked for a sweep', reason: reasons.join('; ') }),
    onRetry: (error, waitMs) =>
      log('warn', { message: 'K_SINK did not take a sweep', reason: messageOf(error), retryInMs: waitMs }),
  });
  const outbox = new Outbox({
    mostInFlight: MOST_IN_FLIGHT,
    mostWaiting: MOST_WAITING,
    send: (message) => send(message, POLICY),
    onFailure({ headers }, error): void {
      if (signal.aborted) return;
      log('warn', { message: 'gave up on an event', subject: headers['ce-subject'], reason: messageOf(error) });
      askForSweep('gave up on an event');
    },
    onOverflow(dropped): void {
      log('warn', { message: 'dropped the waiting events, as K_SINK is not keeping up', dropped });
      askForSweep('dropped events');
    },
  });

  const unwatched = new Set(kinds);
  askForSweep('started');
  const source = runSource({
    connection,
    kinds,
    namespace,
    silenceMs,
    signal: watching.signal,
    onEvent: (message) => outbox.add(message),
    onList: (watched) => askForSweep(`listed ${describeWatched(watched)}`),
    onWatching(watched): void {
      if (unwatched.delete(watched))
        log('info', { message: `watching ${describeWatched(watched)}`, server: connection.server });
    },
    onError(error, watched): void {
      unwatched.add(watched);
      log('error', { message: error.message });
    },
  });

  return {
    unwatched: () => [...unwatched].map(describeWatched),
    async stop(): Promise<void> {
      watching.abort();
      await source;
      await Promise.race([outbox.drained(), sleep(DRAIN_MS, undefined, { ref: false })]);
      sending.abort();
      connection.close();
    },
  };
}
