import { messageOf } from '../api/errors.ts';
import type { Connection } from '../connection/connection.ts';
import { changeMessage, type EventMessage } from './message.ts';
import { type WatchedKind, watchKind } from './watch.ts';

export interface SourceOptions {
  connection: Connection;
  kinds: WatchedKind[];
  /** Where the source itself lives. */
  namespace: string;
  signal: AbortSignal;
  /** Not awaited, so that one slow delivery holds up no other object. */
  onEvent(message: EventMessage): void;
  /** The kind's watch has begun, or begun again. Earlier changes cause no event, so this is the time for a sweep. */
  onList(kind: WatchedKind): void;
  /** The source tries again by itself, and its other kinds go on meanwhile. */
  onError(error: Error): void;
}

/** Turns changes into the events of an ApiServerSource in Reference mode, until the signal ends it. */
export async function runSource(options: SourceOptions): Promise<void> {
  const { connection, namespace, signal } = options;
  const origin = { server: connection.server, namespace };
  await Promise.all(
    options.kinds.map((watched) =>
      watchKind({
        ...watched,
        connection,
        signal,
        onList: () => options.onList(watched),
        onChange: (type, { metadata }) => options.onEvent(changeMessage(type, watched.kind, metadata, origin)),
        onError(cause) {
          const { plural, apiVersion } = watched.kind;
          options.onError(new Error(`cannot watch ${plural} in ${apiVersion}: ${messageOf(cause)}`, { cause }));
        },
      }),
    ),
  );
}
