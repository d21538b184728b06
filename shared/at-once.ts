const MOST_AT_ONCE = 8;

/** Calls `call` for a few items at a time. It should catch its own failures. */
export async function eachAtOnce<T>(items: T[], call: (item: T) => Promise<void>): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await call(item);
  };
  await Promise.all(Array.from({ length: Math.min(MOST_AT_ONCE, items.length) }, worker));
}
