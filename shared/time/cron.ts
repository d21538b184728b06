import { type Calendar, calendarOf, DAY } from './calendar.ts';
import { InvalidCron, parseField, quote } from './cron-field.ts';
import { parseDuration } from './duration.ts';
import { canonicalZone, clockChangeNear, instantOf, type Offsets, occurrencesOf, offsetsOf } from './zone.ts';

/** Both methods are pure. `@every` counts its periods from `origin`, which is not itself a firing. */
export interface Cron {
  /** The first firing strictly after `after`; none if nothing matches by the end of the fifth following year. */
  next(after: Date, origin?: Date): Date | undefined;
  /** The last firing that is after `origin` and not after `until`. The ones between are not visited. */
  latest(until: Date, origin: Date): Date | undefined;
}

const DESCRIPTORS = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);
const NEVER: Cron = { next: () => undefined, latest: () => undefined };

/**
 * Reads the dialect of Go's robfig/cron v3: five fields, a descriptor or `@every <duration>`, after an optional
 * `TZ=<zone>` or `CRON_TZ=<zone>`. Rejects with `InvalidCron`.
 *
 * When clocks change, a schedule for all 24 hours keeps its pace. Any other fires once for each matching time:
 * a repeated one on its first occurrence, a skipped one later by the gap.
 */
export async function parseCron(expression: string, defaultZone: string): Promise<Cron> {
  const { zone, rest } = splitZone(expression, defaultZone);
  if (rest.startsWith('@every ')) return every(rest.slice('@every '.length));

  const text = rest.startsWith('@') ? DESCRIPTORS.get(rest) : rest;
  if (text === undefined) {
    throw new InvalidCron(`${quote(rest)} is none of ${[...DESCRIPTORS.keys()].join(', ')} and @every <duration>`);
  }
  const fields = text.split(/\s+/).filter(Boolean);
  if (fields.length !== 5) {
    throw new InvalidCron(`expected 5 fields (minute, hour, day, month, weekday) but found ${fields.length}`);
  }
  const [minute = '', hour = '', day = '', month = '', weekday = ''] = fields;
  const minutes = parseField(minute, 'minute').values;
  const hours = parseField(hour, 'hour').values;
  const calendar = await calendarOf(parseField(day, 'day'), parseField(month, 'month'), parseField(weekday, 'weekday'));
  const times = hours.flatMap((h) => minutes.map((m) => (h * 60 + m) * 60_000));
  if (!calendar || times.length === 0) return NEVER;
  return onCalendar({ calendar, times, keepsPace: hours.length === 24, offsetAt: offsetsOf(zone) });
}

function splitZone(expression: string, defaultZone: string): { zone: string; rest: string } {
  const [prefix, name] = /^(?:CRON_)?TZ=([^ ]*)/.exec(expression) ?? [];
  if (prefix === undefined) return { zone: defaultZone, rest: expression };
  if (prefix === expression) throw new InvalidCron('the time zone must be followed by a space and a schedule');
  const zone = name === 'Local' ? defaultZone : canonicalZone(name || 'UTC');
  if (!zone) throw new InvalidCron(`${quote(name ?? '')} is not an IANA time zone, such as Europe/Berlin`);
  return { zone, rest: expression.slice(prefix.length).trim() };
}

function every(duration: string): Cron {
  const length = parseDuration(duration);
  if (length === undefined) {
    throw new InvalidCron(`${quote(duration)} is not a duration, such as 90s or 1h30m (the largest unit is h)`);
  }
  // Rounding first keeps 4.1m at 246 s, although its product in floating point falls just short.
  const period = Math.max(1000, floorTo(Math.round(length * 1e6) / 1e6, 1000));
  const lastStep = (until: Date, origin: Date): number => {
    const start = floorTo(origin.getTime(), 1000);
    return start + floorTo(Math.max(0, until.getTime() - start), period);
  };
  return {
    next: (after, origin = after) => new Date(lastStep(after, origin) + period),
    latest(until, origin): Date | undefined {
      const firing = new Date(lastStep(until, origin));
      return firing > origin ? firing : undefined;
    },
  };
}

interface Timetable {
  calendar: Calendar;
  /** Milliseconds after midnight. */
  times: number[];
  keepsPace: boolean;
  offsetAt: Offsets;
}

function onCalendar({ calendar, times, keepsPace, offsetAt }: Timetable): Cron {
  const dayOf = (time: Date): number => floorTo(time.getTime() + offsetAt(time.getTime()), DAY);

  // A clock change can carry a firing across midnight, so a search also covers the day on either side.
  function search(from: Date, direction: 1 | -1, lastDay: number, accepts: (at: number) => boolean): Date | undefined {
    const found: number[] = [];
    let limit = lastDay;
    let day = calendar(dayOf(from) - 2 * direction * DAY, direction);
    for (; (limit - day) * direction >= 0; day = calendar(day, direction)) {
      const change = clockChangeNear(day, offsetAt);
      const walls = times.map((time) => day + time);
      const firings =
        keepsPace && change.before !== change.after
          ? walls.flatMap((wall) => occurrencesOf(wall, change))
          : walls.map((wall) => instantOf(wall, change));
      const isFirst = found.length === 0;
      found.push(...firings.filter(accepts));
      if (isFirst && found.length > 0) limit = day + direction * DAY;
    }
    if (found.length === 0) return undefined;
    return new Date(direction === 1 ? Math.min(...found) : Math.max(...found));
  }

  return {
    next(after): Date | undefined {
      const lastDay = Date.UTC(new Date(dayOf(after)).getUTCFullYear() + 5, 11, 31);
      return search(after, 1, lastDay, (at) => at > after.getTime());
    },
    latest: (until, origin) =>
      search(until, -1, dayOf(origin) - DAY, (at) => at > origin.getTime() && at <= until.getTime()),
  };
}

function floorTo(value: number, unit: number): number {
  return Math.floor(value / unit) * unit;
}
