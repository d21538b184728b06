const HOUR = 3_600_000;
/** A winter and a summer day. */
const PROBES = [Date.UTC(2025, 0, 15), Date.UTC(2025, 6, 15)];

// The first use of Intl costs a cold start 20 ms and 7 MiB. Date reads the same zone data for next to nothing, but
// only through TZ, and it takes an unknown zone for UTC. So Date serves the zones that it plainly knows.
const knownToDate = new Set<string>();

/** A spelling of the IANA name that `offsetsOf` takes, from any letter case; undefined if there is no such zone. */
export function canonicalZone(name: string): string | undefined {
  if (name.toUpperCase() === 'UTC') return 'UTC';
  if (isKnownToDate(name)) return name;
  // Newer versions of Node also take offsets such as +02:00, which would then fail on older ones.
  if (!/^[a-z]/i.test(name)) return undefined;
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

export interface TimeZone {
  /** As `parseCron` takes it. */
  name: string;
  /** What its clocks show at an instant. Weekday 0 is Sunday. */
  wallClock(at: Date): { hour: number; weekday: number };
}

/** Takes an IANA name in any letter case; undefined if there is no such zone. */
export function parseTimeZone(text: string): TimeZone | undefined {
  const name = canonicalZone(text);
  if (!name) return undefined;
  const offsetAt = offsetsOf(name);
  return {
    name,
    wallClock(at): { hour: number; weekday: number } {
      const wall = new Date(at.getTime() + offsetAt(at.getTime()));
      return { hour: wall.getUTCHours(), weekday: wall.getUTCDay() };
    },
  };
}

/** How many milliseconds a zone's clocks are ahead of UTC at an instant. */
export type Offsets = (instant: number) => number;

export function offsetsOf(zone: string): Offsets {
  if (zone === 'UTC') return () => 0;
  return isKnownToDate(zone) ? (instant) => offsetByDate(zone, instant) : offsetsByIntl(zone);
}

export function offsetsByIntl(zone: string): Offsets {
  const format = new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' });
  return (instant) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT(.)(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant)) ?? [];
    return (sign === '+' ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) || 0;
  };
}

function isKnownToDate(name: string): boolean {
  if (!/^[A-Z][a-z]+(\/[A-Z][A-Za-z_]+){1,2}$/.test(name)) return false;
  // In a worker thread TZ has no effect, and the two offsets are equal.
  const isKnown = knownToDate.has(name) || PROBES.some((at) => offsetByDate(name, at) !== offsetByDate('UTC', at));
  if (isKnown) knownToDate.add(name);
  return isKnown;
}

/** Synchronous, so no other code sees the borrowed TZ. */
function offsetByDate(zone: string, instant: number): number {
  const own = process.env.TZ;
  process.env.TZ = zone;
  try {
    return Math.round(-60 * new Date(instant).getTimezoneOffset()) * 1000 || 0;
  } finally {
    if (own === undefined) delete process.env.TZ;
    else process.env.TZ = own;
  }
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
