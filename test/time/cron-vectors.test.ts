import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { InvalidCron, parseCron, timestamp } from '../../shared/index.ts';

const { vectors } = JSON.parse(readFileSync(new URL('./cron-vectors.json', import.meta.url), 'utf8'));

test.each(vectors)('$group: $expression from $from', async (vector) => {
  const expected = 'correct' in vector ? vector.correct : vector.next;
  const parsing = parseCron(vector.expression, 'UTC');
  if (expected === undefined) return expect(parsing).rejects.toThrow(InvalidCron);
  const next = (await parsing).next(new Date(vector.from));
  expect(next ? timestamp(next) : null).toBe(expected);
});

test.each([
  ['0 24 * * *', 'hour "24" must be within 0-23'],
  ['0 0 * * 7', 'weekday "7" must be within 0-6 or sun-sat'],
  ['0 0 * constructor *', 'month "constructor" must be within 1-12 or jan-dec'],
  ['0 22-2 * * *', 'hour "22-2" runs backwards'],
  ['*/0 * * * *', 'minute "*/0" needs a whole step'],
  ['0 0 0 * * *', 'but found 6'],
  ['@every 1d', '"1d" is not a duration'],
  ['TZ=Mars/Olympus @daily', '"Mars/Olympus" is not an IANA time zone'],
  [`${'9'.repeat(100_000)} * * * *`, `minute "${'9'.repeat(40)}..." must`],
])('the refusal names the cause (%#)', async (expression, message) => {
  await expect(parseCron(expression, 'UTC')).rejects.toThrow(message);
});

test.each([
  ['0 9 * * *', '2025-01-15T00:00:00Z'],
  ['TZ=Local 0 9 * * *', '2025-01-15T00:00:00Z'],
  ['TZ= 0 9 * * *', '2025-01-15T09:00:00Z'],
  ['CRON_TZ=utc 0 9 * * *', '2025-01-15T09:00:00Z'],
])('%s under the default zone Asia/Tokyo', async (expression, next) => {
  const cron = await parseCron(expression, 'Asia/Tokyo');
  expect(cron.next(new Date('2025-01-14T12:00:00Z'))).toEqual(new Date(next));
});

test.each([
  ['* * * * *', '2025-06-01T12:34:00Z'],
  ['TZ=Europe/Berlin 0 0 29 2 *', '2024-02-28T23:00:00Z'],
  ['@every 1s', '2025-06-01T12:34:56Z'],
])('the latest firing of %s is found across two thousand years', async (expression, latest) => {
  const cron = await parseCron(expression, 'UTC');
  expect(cron.latest(new Date('2025-06-01T12:34:56.5Z'), new Date('0001-01-01T00:00:00Z'))).toEqual(new Date(latest));
});

test('a decimal duration loses no second to floating point', async () => {
  expect((await parseCron('@every 4.1m', 'UTC')).next(new Date(0))).toEqual(new Date(246_000));
});
