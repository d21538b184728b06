/** About what one pass makes. A process that goes on is worth more sockets. */
const EARLY_CALLS = 32;
const PATIENCE_MS = 20;

export type Pacer = <T>(call: () => Promise<T>) => Promise<T>;

/**
 * Has a connection's first calls take turns on one socket, since a TLS handshake costs more than a few reads do. A call
 * that is kept waiting goes ahead on a socket of its own, which then serves others too.
 */
export function slowStart(): Pacer {
  let calls = 0;
  let free = 1;
  const waiting = new Set<() => void>();

  function nextTurn(): Promise<void> {
    return new Promise((resolve) => {
      const go = (): void => {
        clearTimeout(timer);
        waiting.delete(go);
        resolve();
      };
      const timer = setTimeout(go, PATIENCE_MS);
      waiting.add(go);
    });
  }

  return async (call) => {
    if (++calls > EARLY_CALLS) return call();
    if (free > 0) free--;
    else await nextTurn();
    try {
      return await call();
    } finally {
      const [next] = waiting;
      if (next) next();
      else free++;
    }
  };
}
