import { ApiError, messageOf } from '../api/errors.ts';
import type { Connection } from '../connection/connection.ts';
import { changeMessage, type EventMessage } from './message.ts';
import { type WatchedKind, watchKind } from './watch.ts';

export interface SourceOptions {
  connection: Connection;
  kinds: WatchedKind[];
  /** Where the source itself lives. */
  namespace: string;
  signal: AbortSignal;
  silenceMs?: number | undefined;
  /** Not awaited, so that one slow delivery holds up no other object. */
  onEvent(message: EventMessage): void;
  /** The kind's watch has begun, or begun again. Earlier changes cause no event, so this is the time for a sweep. */
  onList(kind: WatchedKind): void;
  onWatching?(kind: WatchedKind): void;
  /** The source tries again by itself, and its other kinds go on meanwhile. */
  onError(error: Error, kind: WatchedKind): void;
}

const NOT_SERVED = 'the cluster does not serve this kind; is it the right cluster, and is the CRD installed?';

export function describeWatched({ kind, namespace }: WatchedKind): string {
  return `${kind.plural} of ${kind.apiVersion}${namespace ? ` in namespace ${namespace}` : ''}`;
}

/** Turns changes into the events of an ApiServerSource in Reference mode, until the signal ends it. */
export async function runSource(options: SourceOptions): Promise<void> {
  const { connection, namespace, signal, silenceMs } = options;
  const origin = { server: connection.server, namespace };
  await Promise.all(
    options.kinds.map((watched) =>
      watchKind({
        ...watched,
        connection,
        signal,
        silenceMs,
        onWatching: () => options.onWatching?.(watched),
        onList: () => options.onList(watched),
        onChange: (type, { metadata }) => options.onEvent(changeMessage(type, watched.kind, metadata, origin)),
        onError(cause) {
          const why = cause instanceof ApiError && cause.isKindMissing ? NOT_SERVED : messageOf(cause);
          options.onError(new Error(`cannot watch ${describeWatched(watched)}: ${why}`, { cause }), watched);
        },
      }),
    ),
  );
}
