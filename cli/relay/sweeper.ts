import { setTimeout as sleep } from 'node:timers/promises';

export interface SweeperOptions {
  /** One attempt. Rejects unless the sink takes it. */
  send(): Promise<void>;
  onTaken(reasons: string[]): void;
  onRetry(error: unknown, waitMs: number): void;
  signal: AbortSignal;
}

/** Long enough for the kinds that list together to share one sweep. */
const GATHER_MS = 250;
const LONGEST_WAIT_MS = 30_000;

/** Gives a way to ask for a sweep. Each request is followed by one that is sent after it and taken, however late. */
export function createSweeper({ send, onTaken, onRetry, signal }: SweeperOptions): (reason: string) => void {
  const owed = new Set<string>();
  let isRunning = false;

  async function run(): Promise<void> {
    for (let waitMs = GATHER_MS; owed.size > 0; ) {
      await sleep(waitMs, undefined, { signal }).catch(() => {});
      if (signal.aborted) break;
      const reasons = [...owed];
      owed.clear();
      try {
        await send();
        onTaken(reasons);
        waitMs = GATHER_MS;
      } catch (error) {
        for (const reason of reasons) owed.add(reason);
        waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS);
        if (!signal.aborted) onRetry(error, waitMs);
      }
    }
    isRunning = false;
  }

  return (reason) => {
    owed.add(reason);
    if (isRunning) return;
    isRunning = true;
    void run();
  };
}
