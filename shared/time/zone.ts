const HOUR = 3_600_000;

/** The IANA name as `Intl` spells it, from any letter case; undefined if there is no such zone. */
export function canonicalZone(name: string): string | undefined {
  // The first use of Intl costs a cold start tens of milliseconds, so UTC never touches it.
  if (name.toUpperCase() === 'UTC') return 'UTC';
  // Newer versions of Node also take offsets such as +02:00, which would then fail on older ones.
  if (!/^[a-z]/i.test(name)) return undefined;
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

/** How many milliseconds a zone's clocks are ahead of UTC at an instant. */
export type Offsets = (instant: number) => number;

export function offsetsOf(zone: string): Offsets {
  if (zone === 'UTC') return () => 0;
  const format = new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' });
  return (instant) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT(.)(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant)) ?? [];
    return (sign === '+' ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  };
}

/** The offsets in force on either side of `at`. They are equal when the clocks do not change. */
export interface ClockChange {
  at: number;
  before: number;
  after: number;
}

/** The change that can touch a calendar day, which is given as its midnight in UTC. */
export function clockChangeNear(day: number, offsetAt: Offsets): ClockChange {
  let [low, high] = [day - 16 * HOUR, day + 40 * HOUR];
  const [before, after] = [offsetAt(low), offsetAt(high)];
  while (before !== after && high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (offsetAt(middle) === before) low = middle;
    else high = middle;
  }
  return { at: high, before, after };
}

/** When clocks show `wall` (a wall-clock time written as if in UTC): never if it is skipped, twice if repeated. */
export function occurrencesOf(wall: number, { at, before, after }: ClockChange): number[] {
  return [...(wall - before < at ? [wall - before] : []), ...(wall - after >= at ? [wall - after] : [])];
}

/** The one instant that stands for `wall`: its first occurrence or, if it is skipped, later by the gap. */
export function instantOf(wall: number, { at, before, after }: ClockChange): number {
  return wall - Math.max(before, after) >= at ? wall - after : wall - before;
}
