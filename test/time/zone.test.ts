import { expect, test } from 'vitest';
import { canonicalZone, offsetsByIntl, offsetsOf } from '../../shared/time/zone.ts';

test("every zone has Intl's offsets, and the process keeps its own zone", () => {
  const before = [process.env.TZ, new Date(0).toString()];
  const instants = [0, 2, 3, 6, 9, 10].map((month) => Date.UTC(2027, month, 28, 1));
  for (const zone of Intl.supportedValuesOf('timeZone')) {
    expect(instants.map(offsetsOf(canonicalZone(zone))), zone).toEqual(instants.map(offsetsByIntl(zone)));
  }
  expect([process.env.TZ, new Date(0).toString()]).toEqual(before);
});

test.each(['Europe/BERLIN', 'europe/berlin'])('%s keeps its daylight saving', (name) => {
  expect([0, 6].map((month) => offsetsOf(canonicalZone(name))(Date.UTC(2027, month)))).toEqual([3_600_000, 7_200_000]);
});

test.each(['Europe/Atlantis', 'ABC5', '+02:00', '../etc/localtime'])('%s is no zone', (name) => {
  expect(canonicalZone(name)).toBeUndefined();
});
