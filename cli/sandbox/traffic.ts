import { setTimeout as sleep } from 'node:timers/promises';

const TICK_MS = 25;

/** Counts the events that are on their way, including those that wait for a retry. */
export class Traffic {
  #inFlight = 0;
  #begun = 0;

  async during<T>(work: () => Promise<T>): Promise<T> {
    this.#inFlight++;
    this.#begun++;
    try {
      return await work();
    } finally {
      this.#inFlight--;
    }
  }

  /** Whether a quiet spell came before the signal. It is counted in ticks, so a busy machine gets a longer one. */
  async fallsQuiet(quietMs: number, signal: AbortSignal): Promise<boolean> {
    for (let ticks = 0; ticks * TICK_MS < quietMs; ) {
      if (signal.aborted) return false;
      const begun = this.#begun;
      await sleep(TICK_MS);
      ticks = this.#inFlight === 0 && this.#begun === begun ? ticks + 1 : 0;
    }
    return true;
  }
}
