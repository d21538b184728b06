import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { parseCron } from '../../shared/index.ts';

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

/** A field as text, with the values that it stands for. */
function field(min, max, likely = fc.integer({ min, max })) {
  const span = (first, last, step) => [...Array(last + 1).keys()].filter((v) => v >= first && (v - first) % step === 0);
  const step = fc.integer({ min: 1, max: max + 2 });
  const item = fc.oneof(
    likely.map((v) => ({ text: `${v}`, values: [v], star: false })),
    step.map((n) => ({ text: `*/${n}`, values: span(min, max, n), star: n === 1 })),
    fc.tuple(likely, likely, step).map(([a, b, n]) => {
      const [first, last] = a < b ? [a, b] : [b, a];
      return { text: `${first}-${last}/${n}`, values: span(first, last, n), star: false };
    }),
  );
  const list = fc.array(item, { minLength: 1, maxLength: 3 }).map((items) => ({
    text: items.map(({ text }) => text).join(),
    values: items.flatMap(({ values }) => values),
    star: items.some(({ star }) => star),
  }));
  return fc.oneof(fc.constant({ text: '*', values: span(min, max, 1), star: true }), list, list);
}

function matchesDay([, , day, month, weekday], date) {
  const [byDate, byWeekday] = [day.values.includes(date.getUTCDate()), weekday.values.includes(date.getUTCDay())];
  return (
    month.values.includes(date.getUTCMonth() + 1) &&
    (day.star || weekday.star ? byDate && byWeekday : byDate || byWeekday)
  );
}

function matches(fields, wall) {
  const date = new Date(wall);
  const [minute, hour] = fields;
  return (
    minute.values.includes(date.getUTCMinutes()) && hour.values.includes(date.getUTCHours()) && matchesDay(fields, date)
  );
}

/** Watches a wall clock minute by minute. */
function bruteForce(fields, clock) {
  const keepsPace = new Set(fields[1].values).size === 24;
  const firings = new Set();
  let highest = clock[0].wall - MINUTE;
  for (const { instant, wall } of clock) {
    if ((keepsPace || wall > highest) && matches(fields, wall)) firings.add(instant);
    for (let skipped = highest + MINUTE; !keepsPace && skipped < wall; skipped += MINUTE) {
      if (matches(fields, skipped)) firings.add(instant + skipped - highest - MINUTE);
    }
    highest = Math.max(highest, wall);
  }
  return [...firings].sort((a, b) => a - b);
}

test.each([
  ['America/New_York', '2025-03-09'],
  ['America/New_York', '2025-11-02'],
  ['America/Santiago', '2025-09-07'], // midnight is skipped
  ['America/Santiago', '2025-04-06'],
  ['America/Nuuk', '2025-03-30'], // 23:00 is skipped, so its firings land on the next day
  ['America/St_Johns', '2010-11-07'], // 00:01 goes back to the day before
  ['Australia/Lord_Howe', '2025-10-05'], // half an hour
  ['Australia/Lord_Howe', '2025-04-06'],
  ['Antarctica/Troll', '2025-10-26'], // two hours
  ['Pacific/Apia', '2011-12-30'], // a whole day is skipped
])('next and latest agree with a clock in %s around %s', async (zone, date) => {
  const start = Date.parse(date) - 3 * DAY;
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone: zone, dateStyle: 'short', timeStyle: 'short' });
  const clock = Array.from({ length: 6 * 1440 }, (_, i) => start + i * MINUTE).map((instant) => ({
    instant,
    wall: Date.parse(`${format.format(instant).replace(' ', 'T')}Z`),
  }));
  const end = clock.at(-1).instant;
  const anyMonth = fc.constant({ text: '*', values: [...Array(13).keys()], star: true });
  const nightHour = fc.constantFrom(0, 1, 2, 3, 22, 23);
  const schedules = fc.tuple(field(0, 59), field(0, 23, nightHour), field(1, 31), anyMonth, field(0, 6));

  const property = fc.asyncProperty(schedules, fc.nat(), async (fields, pick) => {
    const cron = await parseCron(`TZ=${zone} ${fields.map(({ text }) => text).join(' ')}`, 'UTC');
    const firings = bruteForce(fields, clock);
    const change = clock.find((tick) => tick.wall - tick.instant !== clock[0].wall - start).instant;
    const around = firings.filter((at) => Math.abs(at - change) < 150 * MINUTE);
    const firing = around[pick % around.length] ?? change;
    for (const at of [change - DAY, change - 1, change, change + 59 * MINUTE, firing - 1, firing, firing + 1]) {
      const next = cron.next(new Date(at))?.getTime();
      expect(next <= end ? next : undefined).toBe(firings.find((f) => f > at));
      expect(cron.latest(new Date(at), new Date(start))?.getTime()).toBe(firings.findLast((f) => f > start && f <= at));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('next and latest agree with a calendar read day by day', async () => {
  const fixed = (value) => fc.constant({ text: `${value}`, values: [value], star: false });
  const monthEnd = fc.oneof(fc.integer({ min: 1, max: 31 }), fc.integer({ min: 28, max: 31 }));
  const schedules = fc.tuple(fixed(0), fixed(0), field(1, 31, monthEnd), field(1, 12), field(0, 6));
  const property = fc.asyncProperty(schedules, fc.integer({ min: 19_000, max: 22_000 }), async (fields, today) => {
    const cron = await parseCron(fields.map(({ text }) => text).join(' '), 'UTC');
    const days = (first, step) => Array.from({ length: 1500 }, (_, i) => new Date((first + i * step) * DAY));
    const now = new Date(today * DAY);
    expect(cron.next(now)).toEqual(days(today + 1, 1).find((day) => matchesDay(fields, day)));
    expect(cron.latest(now, new Date(0))).toEqual(days(today, -1).find((day) => matchesDay(fields, day)));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('@every stays on the grid of its origin, however late it is asked', async () => {
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 9000 }),
    fc.nat(1e9),
    fc.nat(1e7),
    async (s, from, late) => {
      const cron = await parseCron(`@every ${s}s`, 'UTC');
      let latest;
      let next = from - (from % 1000) + s * 1000;
      for (; next <= from + late; next += s * 1000) latest = next;
      expect(cron.latest(new Date(from + late), new Date(from))?.getTime()).toBe(latest);
      expect(cron.next(new Date(from + late), new Date(from)).getTime()).toBe(next);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test('a daily schedule in UTC does not touch Intl', async () => {
  const intl = vi.spyOn(Intl, 'DateTimeFormat');
  expect((await parseCron('TZ=utc 0 3 * * *', 'UTC')).next(new Date(0))).toEqual(new Date('1970-01-01T03:00Z'));
  expect(intl).not.toHaveBeenCalled();
  intl.mockRestore();
});
