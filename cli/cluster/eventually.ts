import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Calls `check` until it neither throws nor returns `false`, and gives its result. When time runs out, the last
 * failure is thrown. `undefined` passes, so that a block of assertions is a check.
 */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 60_000): Promise<Exclude<T, false>> {
  const end = performance.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 2, 100)) {
    const isLastTry = performance.now() >= end;
    try {
      const result = await check();
      if (result !== false) return result as Exclude<T, false>;
    } catch (error) {
      if (isLastTry) throw error;
    }
    if (isLastTry) throw new Error(`still false after ${timeoutMs} ms: ${check}`);
    await sleep(pauseMs);
  }
}
