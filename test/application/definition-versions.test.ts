import { expect, test } from 'vitest';
import { fullVersion, newestMatch } from '../../functions/application/definitions/versions.ts';

test.each([
  ['1', '1.0.0'],
  ['v1.2', '1.2.0'],
  ['1.02.3-rc.1', '1.2.3-rc.1'],
  ['1.2.3.4', undefined],
  ['1.2.3+build', undefined],
  ['latest', undefined],
])('the version %s is written %s', (given, full) => {
  expect(fullVersion(given)).toBe(full);
});

test('of any two matches, in either order, the later one wins', () => {
  const rising = ['v1.0.0-1', 'v1.0.0-a', 'v1.0.0-a.2', 'v1.0.0-a.10', 'v1.0.0-b', 'v1.0.0', 'v1.9.0', 'v1.10.0-a'];
  const others = ['v10.0.0', 'v2.0.0', 'v1.next'];
  for (const [at, earlier] of rising.entries()) {
    for (const later of rising.slice(at)) {
      expect(newestMatch('v1', [earlier, later, ...others])).toBe(later);
      expect(newestMatch('v1', [...others, later, earlier])).toBe(later);
    }
  }
  expect(newestMatch('v1.1', rising)).toBeUndefined();
});
