import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide } from '../../functions/chaos-schedule/decide.ts';
import { termsOf } from '../../functions/chaos-schedule/terms.ts';

const MINUTE = 60_000;
const DAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
const minutes = (everyNthMinute) => ({ minute: { everyNthMinute } });
const hours = (everyNthHour, minuteOfTheHour) => ({ hour: { everyNthHour, minuteOfTheHour } });
const repeat = (minChaosInterval, includedHours, includedDays, timeRange) => ({
  repeat: {
    timeRange,
    properties: { minChaosInterval },
    workHours: includedHours === undefined ? undefined : { includedHours },
    workDays: includedDays === undefined ? undefined : { includedDays },
  },
});
const scheduleOf = (schedule, annotations, creationTimestamp = '2026-01-05T00:00:00Z') => ({
  metadata: { name: 's', namespace: 'default', creationTimestamp, annotations },
  spec: { schedule },
});

test.each([
  [repeat(minutes(45)), '05T00:00 05T00:45 05T01:00 05T01:45'],
  [repeat(minutes(90)), '05T00:00 05T02:00 05T04:00 05T06:00'],
  [repeat(hours(5)), '05T00:00 05T05:00 05T10:00 05T15:00 05T20:00 06T00:00'],
  [repeat(hours(3, 30), '9-17'), '05T09:30 05T12:30 05T15:30 06T09:30'],
  [repeat(hours(2), '9'), '05T09:00 06T09:00'],
  [repeat(hours(2), '1-3,8-10'), '05T01:00 05T03:00 05T08:00 05T10:00 06T01:00'],
  [repeat(hours(48), '9-17'), '05T09:00 07T09:00 09T09:00'],
  [repeat(hours(24), '*', 'Wed,Sat'), '07T00:00 10T00:00 14T00:00'],
  [repeat('20m'), '05T00:00 05T00:20 05T00:40'],
  [repeat('2h'), '05T00:00 05T02:00 05T04:00'],
  [repeat(hours(1e18)), '05T00:00 none'],
  [
    repeat(hours(1), '*', '*', { startTime: '2026-01-05T07:07:00Z', endTime: '2026-01-05T09:00:00Z' }),
    '05T07:07 05T08:00 none',
  ],
])('slots %#: %j', async (schedule, expected) => {
  const { timing } = await termsOf(scheduleOf(schedule), 'UTC');
  let last;
  const slots = expected.split(' ').map(() => {
    last = timing.next(last ?? new Date(0), last);
    return last?.toISOString().slice(8, 16) ?? 'none';
  });
  expect(slots.join(' ')).toBe(expected);
});

test.each([
  [undefined, 'spec.schedule'],
  [{ now: false }, 'now'],
  [{ now: true, once: {} }, 'spec.schedule'],
  ...[undefined, 0, -1].map((n) => [repeat(minutes(n)), 'everyNthMinute']),
  [repeat(hours(0)), 'everyNthHour'],
  ...[-1, 60].map((n) => [repeat(hours(1, n)), 'minuteOfTheHour']),
  ...['', '0m', '90s', {}].map((text) => [repeat(text), 'minChaosInterval']),
  ...['', ',', '22-2', '0-24', '9 10', '9-17/2'].map((text) => [repeat(hours(1), text), 'includedHours']),
  ...['', 'Sat-Sun', 'Monday', 'Mon, Tue'].map((text) => [repeat(hours(1), '*', text), 'includedDays']),
])('%j is invalid in %s', async (schedule, field) => {
  expect((await termsOf(scheduleOf(schedule), 'UTC')).problem).toContain(`${field}: `);
});

test.each([
  ...['', 'Mars/Olympus', '+02:00'].map((text) => ['timezone', text]),
  ...['', '-1', '1.5', 'all'].map((text) => ['history-limit', text]),
  ...['', '10', '0s', '-5m', '1d'].map((text) => ['starting-deadline', text]),
])('the annotation %s cannot be %j', async (name, text) => {
  const schedule = scheduleOf({ now: true }, { [`zeroloop.dev/${name}`]: text });
  expect((await termsOf(schedule, 'UTC')).problem).toContain(`zeroloop.dev/${name}: `);
});

test('a time that a clock change pushes out of the hours is no slot', async () => {
  const { timing } = await termsOf(scheduleOf(repeat(minutes(30), '2')), 'Europe/Berlin');
  const last = new Date('2026-03-28T01:30:00Z');
  expect(timing.next(last, last)).toEqual(new Date('2026-03-30T00:00:00Z'));
  expect(timing.latest(new Date('2026-03-29T12:00:00Z'), last)).toBeUndefined();
});

const ranges = (max) =>
  fc.array(
    fc.tuple(fc.nat(max), fc.nat(max)).map((ends) => ends.sort((a, b) => a - b)),
    { minLength: 1, maxLength: 3 },
  );
// Each zone with a day on which its clocks change, if they do.
const places = fc.constantFrom(
  ['UTC', '2026-12-31'],
  ['Asia/Kathmandu', '2028-02-29'],
  ['Europe/Berlin', '2026-03-29'],
  ['Europe/Berlin', '2026-10-25'],
  ['America/New_York', '2026-03-08'],
  ['America/Santiago', '2026-09-06'],
  ['America/Havana', '2026-11-01'],
  ['Australia/Lord_Howe', '2026-04-05'],
  ['Australia/Lord_Howe', '2026-10-04'],
  ['Pacific/Chatham', '2026-09-27'],
);
const cases = fc.record({
  place: places,
  hourRanges: ranges(23),
  dayRanges: ranges(6),
  interval: fc.oneof(
    fc.integer({ min: 1, max: 150 }).map(minutes),
    fc.tuple(fc.integer({ min: 1, max: 30 }), fc.nat(59)).map(([n, minute]) => hours(n, minute)),
  ),
  startAfter: fc.nat(36 * 3600),
  lasts: fc.option(fc.nat(4 * 86_400)),
  // Seconds from one pass to the next, backwards for a slower clock. `null` follows the alarm.
  steps: fc.array(fc.option(fc.integer({ min: -600, max: 6 * 3600 }), { freq: 2 }), { minLength: 25, maxLength: 25 }),
});

test('whatever the schedule, zone and clock, no slot runs twice or outside its window', async () => {
  let runs = 0;
  const property = fc.asyncProperty(cases, async ({ place, hourRanges, dayRanges, interval, ...times }) => {
    const [timeZone, day] = place;
    const created = Date.parse(day) - 36 * 60 * MINUTE;
    const start = created + times.startAfter * 1000;
    const end = times.lasts === null ? undefined : start + times.lasts * 1000;
    const iso = (ms) => (ms === undefined ? undefined : new Date(ms).toISOString());

    // The oracle shares no code with the function.
    const format = new Intl.DateTimeFormat('en-US', { timeZone, weekday: 'short', hour: 'numeric', hourCycle: 'h23' });
    const isAllowed = (at) => {
      const { hour, weekday } = Object.fromEntries(format.formatToParts(at).map(({ type, value }) => [type, value]));
      const has = (list, value) => list.some(([from, to]) => from <= value && value <= to);
      return at >= start && !(at >= end) && has(hourRanges, Number(hour)) && has(dayRanges, DAYS.indexOf(weekday));
    };

    const spec = repeat(
      interval,
      hourRanges.map((range) => range.join('-')).join(),
      dayRanges.map((range) => range.map((n) => DAYS[n]).join('-')).join(),
      { startTime: iso(start), endTime: iso(end) },
    );
    const schedule = scheduleOf(spec, { 'zeroloop.dev/timezone': timeZone }, iso(created));
    const terms = await termsOf(schedule, 'UTC');
    const length = interval.minute?.everyNthMinute ?? interval.hour.everyNthHour * 60;
    const gap = length > (interval.minute ? 60 : 1440) ? length * MINUTE : 1;
    let [status, now, last] = [{}, created, 0];
    for (const step of times.steps) {
      const decision = decide({ schedule, status, terms, now: new Date(now), deadlineMs: MINUTE });
      const announced = Date.parse(status.schedule?.expectedNextRunTime);
      if (now === announced && isAllowed(now + 1000)) expect(decision.create).toBeDefined();
      status = { ...decision.status, active: [] };
      if (decision.create) {
        const slot = Number(decision.create.name.slice(2)) * 1000;
        expect([isAllowed(now), isAllowed(slot), slot <= now, slot >= last + gap]).toEqual([true, true, true, true]);
        last = slot;
        runs++;
      }
      const next = Date.parse(status.schedule?.expectedNextRunTime);
      if (next) expect([isAllowed(next), next > now]).toEqual([true, true]);
      now = step === null && next ? next : now + (step ?? 0) * 1000;
    }
  });
  await fc.assert(property, { seed: 20_260_105, numRuns: 150 });
  expect(runs).toBeGreaterThan(500);
});
