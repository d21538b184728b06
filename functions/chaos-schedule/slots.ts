// When a repeating schedule may run. Nothing here reads a clock.
import { parseCron, type TimeZone } from 'zeroloop';

const HOUR_MS = 3_600_000;
/** Later than this, a time no longer fits RFC 3339. */
const END_OF_TIME = Date.UTC(9990, 0);

export interface Repetition {
  start: Date;
  end: Date | undefined;
  zone: TimeZone;
  /** The hours of each item of `includedHours`. */
  hourItems: number[][];
  weekdays: number[];
  interval: { minutes: number } | { hours: number; atMinute: number };
}

/** `last` is the slot of the latest run, if there has been one. */
export interface Slots {
  end: Date | undefined;
  isInWindow(at: Date): boolean;
  /** The latest slot after `last` and not after `until`. */
  latest(until: Date, last: Date | undefined): Date | undefined;
  /** The first slot after both. */
  next(after: Date, last: Date | undefined): Date | undefined;
}

/** Asynchronous only because the cron library is loaded on first use. */
export async function slotsOf(repetition: Repetition): Promise<Slots> {
  const { start, end, zone, hourItems, weekdays } = repetition;
  const { minutes, hours, gapMs } = gridOf(repetition);
  const cron = await parseCron(`${minutes.join()} ${hours.join()} * * ${weekdays.join()}`, zone.name);
  const includedHours = new Set(hourItems.flat());
  const endMs = Math.min(end?.getTime() ?? END_OF_TIME, END_OF_TIME);

  function isInWindow(at: Date): boolean {
    if (at < start || at.getTime() >= endMs) return false;
    const { hour, weekday } = zone.wallClock(at);
    return includedHours.has(hour) && weekdays.includes(weekday);
  }
  /** Every slot of the grid is after this. */
  const floorOf = (last: Date | undefined): number =>
    Math.max(start.getTime(), last ? last.getTime() + Math.max(gapMs, 1) : 0) - 1;
  const firstRun = (last: Date | undefined): Date | undefined => (!last && isInWindow(start) ? start : undefined);

  // Both loops are for clock changes, which can push a skipped time into an hour that is not included.
  return {
    end,
    isInWindow,
    latest(until, last): Date | undefined {
      const floor = floorOf(last);
      const ceiling = Math.min(until.getTime(), endMs - 1);
      if (floor >= ceiling) return undefined;
      let slot = cron.latest(new Date(ceiling), new Date(floor));
      while (slot && !isInWindow(slot)) slot = cron.latest(new Date(slot.getTime() - 1), new Date(floor));
      return slot ?? firstRun(last);
    },
    next(after, last): Date | undefined {
      if (start > after && firstRun(last)) return start;
      const floor = Math.max(after.getTime(), floorOf(last));
      let slot = floor < endMs ? cron.next(new Date(floor)) : undefined;
      while (slot && slot.getTime() < endMs && !isInWindow(slot)) slot = cron.next(slot);
      return slot && isInWindow(slot) ? slot : undefined;
    },
  };
}

/** An interval too long for the grid, which restarts each hour or day, also becomes a least gap between runs. */
function gridOf({ interval, hourItems }: Repetition): { minutes: number[]; hours: number[]; gapMs: number } {
  if ('minutes' in interval) {
    return {
      minutes: everyNth([...Array(60).keys()], interval.minutes),
      hours: hourItems.flat(),
      gapMs: interval.minutes > 60 ? interval.minutes * 60_000 : 0,
    };
  }
  return {
    minutes: [interval.atMinute],
    hours: hourItems.flatMap((item) => everyNth(item, interval.hours)),
    gapMs: interval.hours > 24 ? interval.hours * HOUR_MS : 0,
  };
}

function everyNth(values: number[], n: number): number[] {
  return values.filter((_, index) => index % n === 0);
}
