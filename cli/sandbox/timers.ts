import type { ObjectRef } from '../../shared/api/kind.ts';
import { aim } from '../../shared/runtime/alarm-format.ts';
import { objectText } from './log.ts';
import type { Run } from './notice.ts';

/** The clock is read afresh each time, since timers stand still while a laptop sleeps. */
const TICK_MS = 250;

export interface Timers {
  /** Takes note of when a run asked to be woken. */
  after(name: string, run: Run): void;
  stop(): void;
}

/** Alarms that are stored nowhere. As with stored ones, the earliest time wins: a needless pass is harmless. */
export function startTimers(ring: (name: string, object: ObjectRef) => void): Timers {
  const armed = new Map<string, { name: string; object: ObjectRef; at: number }>();
  const ticker = setInterval(() => {
    for (const [key, { name, object, at }] of armed) if (at <= Date.now() && armed.delete(key)) ring(name, object);
  }, TICK_MS);
  return {
    after(name, { object, wakeAt }): void {
      if (!object || !wakeAt) return;
      const key = `${name} ${objectText(object)}`;
      const at = aim(new Date(wakeAt), new Date()).getTime();
      armed.set(key, { name, object, at: Math.min(at, armed.get(key)?.at ?? at) });
    },
    stop: () => clearInterval(ticker),
  };
}
