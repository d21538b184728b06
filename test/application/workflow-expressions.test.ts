import { expect, test } from 'vitest';
import { openExpressions } from '../../functions/application/workflow/values/expression.ts';
import { withValueAt } from '../../functions/application/workflow/values/paths.ts';
import { realCue } from './cue-support.ts';

const SECRET = 'hunter2 \\(1 + 1) "}\n';
const fields = {
  output: { data: { key: SECRET, plain: 'hunter2' }, list: [1, 2] },
  parameter: { n: 2 },
  context: { name: 'app' },
};
const evaluateAll = (expressions) => {
  const evaluate = openExpressions(realCue());
  return Promise.all(expressions.map((one) => evaluate(one, fields, 'it').catch((error) => error.message)));
};

test('expressions see their fields as data', async () => {
  const cases = [
    ['output.data["key"]', SECRET],
    ['context.name + "-\\(parameter.n)" // a comment', 'app-2'],
    ['import "strings"\nstrings.ToUpper(context.name)', 'APP'],
    ['import s "strings"\n\ns.Join([for n in output.list {"\\(n)"}], ",")', '1,2'],
    ['a: output.list\nb: null', { a: [1, 2], b: null }],
    ['*output.none | "default"', 'default'],
    ['output.none == _|_ && len(output.list) == 2', true],
    ['output.list', [1, 2]],
    ['2', 2],
  ];
  expect(await evaluateAll(cases.map(([expression]) => expression))).toEqual(cases.map(([, value]) => value));
});

test('a bad one fails alone, and its message holds no value', async () => {
  const bad = [
    'output.none',
    'nothing',
    '1 +',
    'output[output.data.plain]',
    'error(output.data.plain)',
    '{(output.data.plain): 1 & 2}',
    '1}}, zl_r0: {{2',
    '_zl_t0.parameter',
    'import "tool/exec"\n1',
  ];
  const [good, ...messages] = await evaluateAll(['parameter.n', ...bad]);
  expect(good).toBe(2);
  expect(messages.slice(0, 3)).toEqual([
    'it: "none" is not there',
    'it: "nothing" is not there',
    'it: is not valid CUE',
  ]);
  for (const message of messages) expect(message).toMatch(/^it: (?!.*hunter2)/s);
});

test('filling in copies, makes what is missing, and leaves no hole in a list', () => {
  const root = { env: [{ name: 'A' }] };
  expect(withValueAt(root, ['env', 1, 'value'], 'x', 'it')).toEqual({ env: [{ name: 'A' }, { value: 'x' }] });
  expect(() => withValueAt(root, ['env', 2], 'x', 'it')).toThrow('it: there is no place for 2');
  expect(JSON.stringify(withValueAt({}, ['__proto__', 'a'], 1, 'it'))).toBe('{"__proto__":{"a":1}}');
  expect(root).toEqual({ env: [{ name: 'A' }] });
});
