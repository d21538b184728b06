import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readsContext, unsupportedIn } from '../../functions/application/cue/index.ts';
import { item, outcome, realCue } from './cue-support.ts';

const evaluate = async (...items: ReturnType<typeof item>[]) => (await realCue().evaluate(items)).map(outcome);

test('values and keys that look like CUE stay data', async () => {
  const data = { a: '\\(x)', b: '" + x + "', '"}\noutput: x\n{"': 1, '(x)': '$(exit 1)', _x: 'x', '#D': '_|_', x: 2 };
  const template = 'x: "evaluated"\noutput: [parameter, context.appLabels, "\\(parameter.a)"]';
  expect(await evaluate(item(template, data, { appLabels: data }))).toEqual([[data, data, '\\(x)']]);
});

test('a template sees its own imports, and those alone', async () => {
  expect(
    await evaluate(
      item(
        'package main\n// import "vela/op"\nimport (\n"strings"\nx "math"\n"list"\n)\noutput: strings.ToUpper("\\(x.Abs(-1))a")',
      ),
      item('import x "strings"\nimport "struct"\noutput: {a: x.ToLower("A")} & struct.MinFields(1)'),
      item('output: strings.ToUpper("a")'),
    ),
  ).toEqual(['1A', { a: 'a' }, 'it: output: reference "strings" not found (template line 1)']);
});

test('every way of reading context finds the data', async () => {
  const context = { name: 'web', output: { spec: { n: 1, 'a-b': 2, list: [{ x: 3 }] } } };
  const ways = ['"\\(context.name)"', '#"\\#(context.name)"#', 'context["name"]', 'context.output.spec."a-b"'];
  ways.push('len(context.output.spec)', 'context.output.spec.list[0].x', '{c: context, n: c.output.spec.n}.n');
  const results = await evaluate(...ways.map((way) => item(`output: ${way}`, {}, context)));
  expect(results).toEqual(['web', 'web', 'web', 2, 3, 3, 1]);
  expect(readsContext('a: context.outputs.x // context.output', 'output')).toBe(false);
  expect(readsContext('c: context', 'output')).toBe(true);
  expect(readsContext('if context["config"] != _|_ {a: 1}', 'output')).toBe(false);
  expect(readsContext('a: context["\\u006futput"].spec', 'output')).toBe(true);
  expect(readsContext('a: context["\\(b)"]', 'output')).toBe(true);
});

test('each failing item is named with its field, and the others are evaluated', async () => {
  const typed = 'output: {image: parameter.image, n: parameter.n}\nparameter: {image: string, n: *1 | int}';
  const items = [
    item(typed, { image: 7 }),
    item(typed, { image: 'a' }),
    item(typed, {}),
    item('output: {\na: : 1}'),
    item('output: 1 }\n_zl_t1: {output: n: 2'),
    item('patch: a: parameter.nothing'),
    item('errs: ["too big", ""]\noutput: int'),
    item('errs: [if parameter.n > 1 {"too many"}]\noutput: 1', { n: 2 }),
    item('errs: [if parameter.n > 1 {"too many"}]\noutput: 1', { n: 1 }),
    item('output: 1e999'),
  ].map((one, i) => ({ ...one, label: `c${i}` }));
  expect(await evaluate(...items)).toEqual([
    expect.stringMatching(/^c0: parameter\.image: conflicting values/),
    { image: 'a', n: 1 },
    expect.stringMatching(/^c2: output\.image: incomplete value string.*: parameter\.image$/),
    expect.stringMatching(/^c3: expected operand, found ':' \(template line 2\)/),
    'c4: unexpected "}" on line 1',
    expect.stringMatching(/^c5: patch\.a: undefined field: nothing/),
    'c6: too big',
    'c7: too many',
    1,
    expect.stringMatching(/^c9: .*a number is too large/),
  ]);
});

test('an error quotes no property value and no Secret data', async () => {
  const secret = { kind: 'Secret', data: { key: Buffer.from('hunter2').toString('base64') } };
  const decoded = 'import "encoding/base64"\nv: "\\(base64.Decode(null, context.output.data.key))"\n';
  const messages = await evaluate(
    item('parameter: p: int', { p: 'hunter2' }),
    item('parameter: p: int', { p: 'a"\nhunter2\nb' }),
    item('parameter: p: string', { p: { deep: ['hunter2', 31337] } }),
    item('parameter: p: "TCP" | "UDP"', { p: 'hunter2' }),
    item('import "strconv"\noutput: strconv.Atoi(parameter.p)', { p: 'hunter2' }),
    item(`${decoded}output: {a: 1}[v]`, {}, { output: secret }),
  );
  for (const message of messages) expect(message).toMatch(/^it: (parameter\.p|output): /);
  expect(messages.join()).not.toMatch(/hunter2|31337/);
  expect(messages[3]).toContain('"TCP"');
});

test('a loop over an optional parameter that is not given is skipped', async () => {
  const template =
    'output: {for i, v in parameter.a {(v): i}, for v in parameter.b if v != "" {(v): 1}}\nparameter: {a?: [...], b?: [...]}';
  const needed = 'output: parameter.a\nparameter: a?: int';
  expect(await evaluate(item(template, { b: ['x'] }), item(needed))).toEqual([
    { x: 1 },
    expect.stringContaining('optional field: a'),
  ]);
});

test('a probe tells a default and an open list from a fixed value', async () => {
  const one = item('patch: {soft: *1 | int, hard: 1, "a b": [{open: [...{x: 1}]}]}');
  expect(
    await realCue().probe([
      { item: one, path: ['patch', 'soft'], value: 2 },
      { item: one, path: ['patch', 'hard'], value: 2 },
      { item: one, path: ['patch', 'a b', 0, 'open'], value: [{ y: '\\(x)' }] },
    ]),
  ).toEqual([{ value: 2 }, undefined, { value: [{ x: 1, y: '\\(x)' }] }]);
});

test('what we lack is found in the code, and not in comments or strings', () => {
  expect(unsupportedIn('import (\n"list"\nk "vela/kube"\n)\nprocessing: {}\na: b + [1]')).toEqual([
    'import "vela/kube"',
    'a processing block',
    '"+" on lists (use list.Concat)',
  ]);
  expect(unsupportedIn('// import "vela/op"\na: {\nprocessing: "x + [1]"\n}\nb: "a" + ["b", "c"][0]')).toEqual([]);
});

test('an item fares the same alone and anywhere in a batch', async () => {
  const template = 'output: {if parameter.mode != _|_ {mode: parameter.mode}}\nparameter: mode?: "a" | "b"';
  const kinds = [
    item(template, { mode: 'wrong' }),
    item(template, { mode: 'a' }),
    item('output: 1\nunused: 1 & 2'),
    item('output: 1\nunused: int\nalso: context.absent'),
    item('output: parameter.a\nparameter: a: int'),
    item('output: nowhere'),
  ];
  const alone = (await Promise.all(kinds.map((one) => evaluate(one)))).flat();
  expect(alone.map((result) => typeof result)).toEqual(['string', 'object', 'string', 'number', 'string', 'string']);
  const batches = fc.array(fc.nat(kinds.length - 1), { minLength: 2, maxLength: 5 });
  for (const batch of [[1, 0], ...fc.sample(batches, { seed: 4, numRuns: 20 })]) {
    expect(await evaluate(...batch.flatMap((i) => kinds[i] ?? []))).toEqual(batch.map((i) => alone[i]));
  }
});
