import type { Field } from './cron-field.ts';

export const DAY = 86_400_000;
const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** The nearest matching day strictly after (1) or before (-1) `day`. Days are given as their midnight in UTC. */
export type Calendar = (day: number, direction: 1 | -1) => number;

/** The days that three cron fields select; undefined if there are none. */
export async function calendarOf(day: Field, month: Field, weekday: Field): Promise<Calendar | undefined> {
  const longest = Math.max(0, ...month.values.map((value) => LONGEST_MONTHS[value - 1] ?? 0));
  // A day matches if it is in either list. Beside a wildcard only the other field counts, so the wildcard's is empty.
  const dates = day.isWildcard && !weekday.isWildcard ? [] : day.values.filter((date) => date <= longest);
  const weekdays = weekday.isWildcard ? [] : weekday.values;
  if (longest === 0 || dates.length + weekdays.length === 0) return undefined;

  // Most schedules run every day or on some days of each week, and those spare a cold start the loading of cron-parser.
  if (month.values.length === 12 && (dates.length === 31 || weekdays.length === 7)) {
    return (from, direction) => from + direction * DAY;
  }
  if (month.values.length === 12 && dates.length === 0) return weekly(weekdays);

  // It gets plain lists and UTC: its dialect differs from ours, and its zones go wrong at half-hour shifts.
  const { CronExpressionParser } = await import('cron-parser');
  const expression = `0 0 ${dates.join() || '*'} ${month.values.join()} ${weekdays.join() || '*'}`;
  return (from, direction) => {
    const days = CronExpressionParser.parse(expression, { currentDate: new Date(from), tz: 'UTC' });
    return (direction === 1 ? days.next() : days.prev()).getTime();
  };
}

function weekly(weekdays: number[]): Calendar {
  return (from, direction) => {
    const today = new Date(from).getUTCDay();
    const distances = weekdays.map((weekday) => (7 + direction * (weekday - today)) % 7 || 7);
    return from + direction * Math.min(...distances) * DAY;
  };
}
