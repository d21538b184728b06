const MINUTE_MS = 60_000;

/** Every period of whole minutes that cron keeps evenly, with its schedule. A step starts afresh each hour or day. */
const SCHEDULES = new Map<number, string>([
  ...[1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30].map((minutes) => [minutes, `*/${minutes} * * * *`] as const),
  ...[1, 2, 3, 4, 6, 8, 12].map((hours) => [hours * 60, `0 */${hours} * * *`] as const),
  [24 * 60, '0 0 * * *'],
  [7 * 24 * 60, '0 0 * * 0'],
]);

/** Throws, naming the nearest periods that have one. */
export function scheduleEvery(periodMs: number): string {
  const wanted = periodMs / MINUTE_MS;
  const schedule = SCHEDULES.get(wanted);
  if (schedule) return schedule;
  const periods = [...SCHEDULES.keys()];
  const nearest = [
    ...periods.filter((period) => period < wanted).slice(-1),
    ...periods.filter((period) => period > wanted).slice(0, 1),
  ];
  const choices = nearest.map((minutes) => (minutes < 60 ? `${minutes}m` : `${minutes / 60}h`));
  throw new Error(
    `ZEROLOOP_SWEEP_PERIOD: no cron schedule in whole minutes keeps that period; use ${choices.join(' or ')}`,
  );
}
