import { setMaxListeners } from 'node:events';
import { messageOf } from '../../shared/api/errors.ts';
import type { KubeObject } from '../../shared/api/kind.ts';
import type { Connection } from '../../shared/connection/connection.ts';
import { PingSource as PingSourceKind } from '../../shared/runtime/alarm-format.ts';
import { kindsToWatch } from '../../shared/source/kinds.ts';
import type { EventMessage } from '../../shared/source/message.ts';
import { runSource } from '../../shared/source/source.ts';
import { watchKind } from '../../shared/source/watch.ts';
import type { FunctionSource } from '../functions.ts';
import type { Pinger, PingSource } from './ping.ts';

export interface WatchOptions {
  connection: Connection;
  /** Of the source and the alarms. */
  namespace: string;
  signal: AbortSignal;
  onEvent(message: EventMessage): void;
  onProblem(error: unknown): void;
}

/** Each start resolves once no change can be missed. */
export interface Watches {
  /** Plays the ApiServerSource for these functions, in place of any earlier ones. */
  watchKindsOf(sources: FunctionSource[]): Promise<void>;
  /** Keeps the pinger in step with the stored PingSources. */
  watchAlarms(stored: Pinger): Promise<void>;
  /** Resolves once `signal` has ended them all. */
  ended(): Promise<unknown>;
}

export function createWatches({ connection, namespace, signal, onEvent, onProblem }: WatchOptions): Watches {
  const watching: Promise<void>[] = [];
  let currentSource = new AbortController();
  /** The new watches stand before the old ones end, so that no change falls between them. */
  async function watchKindsOf(sources: FunctionSource[]): Promise<void> {
    const next = new AbortController();
    const either = AbortSignal.any([signal, next.signal]);
    setMaxListeners(0, either);
    const kinds = kindsToWatch(sources.map(({ definition }) => definition));
    try {
      await untilListed(kinds, (onList, onError) =>
        runSource({ connection, kinds, namespace, signal: either, onEvent, onList, onError }),
      );
    } catch (error) {
      next.abort();
      throw error;
    }
    currentSource.abort();
    currentSource = next;
  }

  function watchAlarms(stored: Pinger): Promise<void> {
    const asPingSource = (object: KubeObject): PingSource => ({ spec: {}, ...object });
    return untilListed([PingSourceKind], (listed, onError) =>
      watchKind({
        connection,
        kind: PingSourceKind,
        namespace,
        signal,
        wholeObjects: true,
        onList(objects) {
          stored.armOnly(objects.map(asPingSource));
          listed(PingSourceKind);
        },
        onChange: (type, object) =>
          type === 'delete' ? stored.disarm(object.metadata.name) : stored.arm(asPingSource(object)),
        onError: (error) => onError(new Error(`cannot watch PingSources: ${messageOf(error)}`)),
      }),
    );
  }

  /** An error before the first lists rejects, and a later one is reported. */
  function untilListed(
    kinds: object[],
    watch: (listed: (kind: object) => void, onError: (error: unknown) => void) => Promise<void>,
  ): Promise<void> {
    const unlisted = new Set(kinds);
    return new Promise((resolve, reject) => {
      const listed = (kind: object): void => void (unlisted.delete(kind) && unlisted.size === 0 && resolve());
      watching.push(watch(listed, (error) => (unlisted.size > 0 ? reject(error) : onProblem(error))));
    });
  }

  return { watchKindsOf, watchAlarms, ended: () => Promise.all(watching) };
}
