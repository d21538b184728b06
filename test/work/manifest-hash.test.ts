import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { specHash } from '../../functions/work/manifest/hash.ts';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

test("gives the Go controller's hash of a ConfigMap", () => {
  const manifest = { kind: 'ConfigMap', apiVersion: 'v1', metadata: { name: 'a' }, data: { 9: '<a&b>', 10: 'x' } };
  expect(specHash(manifest)).toBe('c09525782bf98c383ae2a6383c23b7dda286dbc5ebdb87125c57c775c840ff82');
});

test.each([
  ['empty values', [null, {}, [], ''], '[null,{},[],""]'],
  ['keys in the order of their UTF-8 bytes', { '😀': 1, '\uff5e': 2, a: 3, B: 4 }, '{"B":4,"a":3,"\uff5e":2,"😀":1}'],
  ['what Go escapes, in keys too', { '<': '\u2028\u2029/\x7fé\n' }, '{"\\u003c":"\\u2028\\u2029/\x7fé\\n"}'],
  ['64-bit integers', [2n ** 53n + 1n, -(2n ** 63n)], '[9007199254740993,-9223372036854775808]'],
  ['other numbers as doubles', [2n ** 63n, 1e21, 1e-7, 0.5], '[9223372036854776000,1e+21,1e-7,0.5]'],
  ['nested metadata and status', { status: 1, metadata: 2 }, '{"metadata":2,"status":1}'],
])('writes %s', (_what, spec, text) => {
  expect(specHash({ spec })).toBe(sha256(`{"spec":${text}}`));
});

test('depends on the content, but not on key order, metadata or status', () => {
  const fields = fc.dictionary(fc.string({ unit: 'grapheme' }), fc.jsonValue());
  const property = fc.property(fields, fc.jsonValue(), (spec, other) => {
    const reversed = Object.fromEntries(Object.entries(spec).reverse());
    expect(specHash({ metadata: other, spec: reversed, status: other })).toBe(specHash({ spec }));
    expect(specHash({ spec, other })).not.toBe(specHash({ spec }));
  });
  fc.assert(property, { seed: 1 });
});
