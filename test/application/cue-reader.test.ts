import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Directives, Evaluated } from '../../functions/application/cue/index.ts';
import { item, outcome, realCue } from './cue-support.ts';

const PIECES = ['"', '"""', "'''", '#', '\\', '\\(x)', '\\#(', '\n', '\r', '\t', ' ', '// +patchKey=a', '}', ': ', 'a'];
const WORDS = ['if', 'for', 'let', 'null', 'true', 'import', 'package', '_', '_|_', '_a', '#A', '__proto__', 'string'];
const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ unit: fc.constantFrom(...PIECES, '\0', '\ufeff', '\u2028', '\x7f', '😀') }),
  fc.constantFrom(...WORDS),
);
// cue puts field names in Unicode's composed form.
const key = text.map((name) => name.normalize());
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.boolean(), fc.constant(null), fc.integer(), fc.bigInt({ min: 2n ** 53n })),
    fc.double({ noNaN: true, min: -1e15, max: 1e15 }).filter((number) => !Object.is(number, -0)),
    fc.array(tie('json'), { maxLength: 4 }),
    fc.array(fc.tuple(key, tie('json')), { maxLength: 4 }).map(Object.fromEntries),
  ),
}));

test('any JSON comes back from cue as it went in', async () => {
  const values = fc.sample(json, { seed: 4, numRuns: 2000 });
  const results = await realCue().evaluate(values.map((value) => item('output: parameter.value', { value })));
  for (const [i, result] of results.entries()) expect(outcome(result)).toEqual(values[i]);
});

test('any bytes come back as base64', async () => {
  const bytes = fc.oneof(fc.uint8Array(), text).map((value) => Buffer.from(value).toString('base64'));
  const values = fc.sample(bytes, { seed: 4, numRuns: 500 });
  const template = 'import "encoding/base64"\noutput: [for v in parameter.values {base64.Decode(null, v)}]';
  expect(outcome((await realCue().evaluate([item(template, { values })]))[0])).toEqual(values);
});

function flat({ patchKey, patchStrategy, below }: Directives, path = ''): string[] {
  const own = [patchKey && `${path} key=${patchKey}`, patchStrategy && `${path} ${patchStrategy}`];
  return [
    ...own.flatMap((mark) => mark ?? []),
    ...[...below].flatMap(([name, inner]) => flat(inner, `${path}/${name}`)),
  ];
}

test('a directive is found on the field that has it, however the fields around it are written', async () => {
  const level = fc.record({ isShorthand: fc.boolean(), hasSibling: fc.boolean(), isMarked: fc.boolean() });
  const cases = fc.sample(fc.array(level, { minLength: 1, maxLength: 5 }), { seed: 4, numRuns: 150 }).map((levels) => {
    let [body, path] = ['[1]', '/patch'];
    const expected: string[] = [];
    for (const [i, { isShorthand, hasSibling, isMarked }] of [...levels.entries()].reverse()) {
      const comment = isMarked ? `// a remark\n// +patchKey=k${i}\n` : '';
      body = `{\n${hasSibling ? 'other: 1\n' : ''}${comment}f${i}: ${isShorthand ? 'inner: ' : ''}${body}\n}`;
    }
    for (const [i, { isShorthand, isMarked }] of levels.entries()) {
      path += `/f${i}${isShorthand ? '/inner' : ''}`;
      if (isMarked) expected.push(`${path} key=k${i}`);
    }
    return { template: `patch: ${body}`, expected };
  });
  const results = await realCue().evaluate(cases.map(({ template }) => item(template)));
  expect(results.map((result) => flat((result as Evaluated).directives))).toEqual(
    cases.map(({ expected }) => expected),
  );
});

test.each([
  ['// +patchStrategy=jsonPatch\npatch: parameter // why', ['/patch jsonPatch']],
  ['if true {\n// +patchStrategy=jsonMergePatch\npatch: {\na: 1\n}\n}', ['/patch jsonMergePatch']],
  ['if false {\n// +patchStrategy=jsonMergePatch\npatch: {a: 1}\n}\npatch: b: 1', []],
  ['// +patchStrategy=replace\npatch: a: b: [1]', ['/patch/a/b replace']],
  ['patch: a: [{\n// +patchKey=x,y.z\nb: [] @note(")")\n}]', ['/patch/a/0/b key=x,y.z']],
  ['patchOutputs: {\n// +patchStrategy=retainKeys\nweb: {a: 1}\n}', ['/patchOutputs/web retainKeys']],
  ['patch: a: """\n// +patchStrategy=replace\npatch: 1\n"""', []],
])('directives of %j', async (template, expected) => {
  const [result] = await realCue().evaluate([item(template)]);
  expect(result).not.toBeInstanceOf(Error);
  expect(flat((result as Evaluated).directives)).toEqual(expected);
});
