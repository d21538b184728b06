import { describe, expect, test } from 'vitest';
import { render } from './render-fixtures.ts';

const thing = (spec: string) => `{apiVersion: "example.com/v1", kind: "Thing", spec: {\n${spec}\n}}`;
const inSpec = (fields: string) => `patch: spec: {\n${fields}\n}`;

async function specAfter(spec: string, ...templates: string[]) {
  const traits = Object.fromEntries(templates.map((template, index) => [`t${index}`, template]));
  const { workload } = await render({ components: { thing: `output: ${thing(spec)}` }, traits });
  return workload?.manifest.spec;
}

const TWO = 'l: [{name: "a", x: 1}, {name: "b", x: 2}]';
const [A, B] = [
  { name: 'a', x: 1 },
  { name: 'b', x: 2 },
];

describe('a patch', () => {
  test.each<[string, string, string | string[], object]>([
    ['merges structs', 'a: b: 1', 'a: {b: 1, c: 2}', { a: { b: 1, c: 2 } }],
    [
      'merges lists by position, and may lengthen them',
      TWO,
      'l: [{y: 1}, {}, {z: 1}]',
      { l: [{ ...A, y: 1 }, B, { z: 1 }] },
    ],
    ['leaves the rest of a longer list', TWO, 'l: [{y: 1}]', { l: [{ ...A, y: 1 }, B] }],
    ["beats the component's default", 'n: *1 | int', 'n: 5', { n: 5 }],
    ['gives way where it has only a default', 'n: 2', 'n: *5 | int', { n: 2 }],
    ["beats an earlier trait's default", '', ['n: *1 | int', 'n: 7'], { n: 7 }],
    ['beats a default that is a whole list', 'l: *["a", "b"] | [...string]', 'l: ["c"]', { l: ['c'] }],
    ['beats a default of another shape', 'o: *null | {...}', 'o: a: 1', { o: { a: 1 } }],
    [
      'lays an open list on every element',
      TWO,
      'l: [...{y: 1}]',
      {
        l: [
          { ...A, y: 1 },
          { ...B, y: 1 },
        ],
      },
    ],
    [
      'keeps an open tail after explicit elements',
      TWO,
      'l: [{y: 1}, ...{y: 2}]',
      {
        l: [
          { ...A, y: 1 },
          { ...B, y: 2 },
        ],
      },
    ],
    ['takes a bare tail to change nothing', TWO, 'l: [{y: 1}, ...]', { l: [{ ...A, y: 1 }, B] }],
    [
      'completes an open list from the elements',
      TWO,
      'l: [...{name: string, y: name}]',
      {
        l: [
          { ...A, y: 'a' },
          { ...B, y: 'b' },
        ],
      },
    ],
    [
      'lets a default in an open list give way',
      'l: [{x: 1}, {}]',
      'l: [...{x: *9 | int}]',
      { l: [{ x: 1 }, { x: 9 }] },
    ],
    [
      'follows directives inside an open list',
      'l: [{env: [{name: "a"}]}]',
      'l: [...{\n// +patchKey=name\nenv: [{name: "b"}]\n}]',
      { l: [{ env: [{ name: 'a' }, { name: 'b' }] }] },
    ],
    [
      'with patchKey merges equal keys and appends the others',
      TWO,
      '// +patchKey=name\nl: [{name: "c"}, {name: "b", y: 1}]',
      { l: [A, { ...B, y: 1 }, { name: 'c' }] },
    ],
    [
      'gives a directive above shorthand to the innermost field',
      `p: q: ${TWO}`,
      '// +patchStrategy=replace\np: q: l: [{name: "z"}]',
      { p: { q: { l: [{ name: 'z' }] } } },
    ],
    [
      'hands patchKey down to nested lists',
      'l: [{name: "a", env: [{name: "x"}]}]',
      '// +patchKey=name\nl: [{name: "a", env: [{name: "y"}]}]',
      { l: [{ name: 'a', env: [{ name: 'x' }, { name: 'y' }] }] },
    ],
    [
      'takes dotted keys in a comma list',
      'l: [{s: name: "a"}, {c: name: "a"}]',
      '// +patchKey=s.name,c.name\nl: [{c: name: "a", y: 1}, {s: name: "b"}]',
      { l: [{ s: { name: 'a' } }, { c: { name: 'a' }, y: 1 }, { s: { name: 'b' } }] },
    ],
    [
      'merges by position when no element has the key, even after a sidecar',
      'l: [{name: "a", x: 1}]',
      ['// +patchKey=name\nl: [{name: "b", x: 2}]', '// +patchKey=name\nl: [{y: 1}]'],
      { l: [{ ...A, y: 1 }, B] },
    ],
    [
      'keeps two elements that share a key',
      'l: [{name: "a"}]',
      '// +patchKey=name\nl: [{name: "v", at: "/1"}, {name: "v", at: "/2"}]',
      { l: [{ name: 'a' }, { name: 'v', at: '/1' }, { name: 'v', at: '/2' }] },
    ],
    [
      'appends when no base element has the key',
      'l: [{x: 1}]',
      '// +patchKey=name\nl: [{name: "a"}]',
      { l: [{ x: 1 }, { name: 'a' }] },
    ],
    ['with replace can empty a list', TWO, '// +patchStrategy=replace\nl: []', { l: [] }],
    ['with retainKeys replaces a scalar', 'n: 1', '// +patchStrategy=retainKeys\nn: 2', { n: 2 }],
    [
      'with retainKeys replaces a struct',
      'o: {a: 1, b: 1}',
      '// +patchStrategy=retainKeys\no: {a: 2}',
      { o: { a: 2 } },
    ],
    [
      'with retainKeys replaces each matched element whole',
      TWO,
      '// +patchKey=name\n// +patchStrategy=retainKeys\nl: [{name: "a", y: 1}]',
      { l: [{ name: 'a', y: 1 }, B] },
    ],
    ['takes any other strategy as none', 'o: a: 1', '// +patchStrategy=open\no: {b: 1}', { o: { a: 1, b: 1 } }],
  ])('%s', async (_, base, patches, expected) => {
    expect(await specAfter(base, ...[patches].flat().map(inSpec))).toEqual(expected);
  });

  test.each<[string, string, string | string[], string]>([
    ['two fixed values', 'n: 1', 'n: 2', 'patch.spec.n'],
    ['a renamed element', TWO, 'l: [{name: "c"}]', 'patch.spec.l[0].name'],
    ['two defaults', 'n: *1 | int', 'n: *2 | int', 'patch.spec.n'],
    ['a value that the default does not allow', 'n: *1 | int', 'n: "x"', 'patch.spec.n'],
    ['a default that a trait has since fixed', 'n: *1 | int', ['n: 1', 'n: 2'], 'patch.spec.n'],
    ['an open list that contradicts an element', TWO, 'l: [...{x: 1}]', 'patch.spec.l[1].x'],
  ])('is refused for %s, by component, trait and field', async (_, base, patches, field) => {
    const all = [patches].flat();
    await expect(specAfter(base, ...all.map(inSpec))).rejects.toThrow(
      `component "web", trait "t${all.length - 1}": ${field}: conflicts`,
    );
  });

  test('with jsonMergePatch removes nulls and replaces lists, also under an if', async () => {
    const template = 'if true {\n// +patchStrategy=jsonMergePatch\npatch: {spec: {n: null, m: 2, l: [1]}}\n}';
    expect(await specAfter(`n: 1, m: 1, ${TWO}`, template)).toEqual({ m: 2, l: [1] });
  });

  const operations = (list: object[]) => `// +patchStrategy=jsonPatch\npatch: {operations: ${JSON.stringify(list)}}`;

  test('with jsonPatch runs its operations in order', async () => {
    const template = operations([
      { op: 'remove', path: '/spec/l/0' },
      { op: 'add', path: '/spec/l/-', value: 3 },
      { op: 'move', from: '/spec/n', path: '/spec/a~1b' },
    ]);
    expect(await specAfter(`n: 1, ${TWO}`, template)).toEqual({ l: [B, 3], 'a/b': 1 });
  });

  test('with jsonPatch names a failed operation, and quotes nothing of the object', async () => {
    await expect(specAfter('password: "hunter2"', operations([{ op: 'remove', path: '/spec/x' }]))).rejects.toThrow(
      /^component "web", trait "t0": patch.operations\[0\] \(remove \/spec\/x\): nothing is at its path$/,
    );
  });

  test('in patchOutputs reaches the extra object with that key, and no other', async () => {
    const { workload, extras } = await render({
      components: {
        thing: `output: ${thing('')}\noutputs: one: ${thing(`n: *1 | int, ${TWO}`)}\noutputs: two: ${thing('')}`,
      },
      traits: {
        more: 'patchOutputs: one: spec: {\nn: 2\n// +patchKey=name\nl: [{name: "c"}]\n}\npatchOutputs: absent: x: 1',
      },
    });
    expect([workload, ...extras].map((object) => object?.manifest.spec)).toEqual([
      {},
      { n: 2, l: [A, B, { name: 'c' }] },
      {},
    ]);
  });
});
