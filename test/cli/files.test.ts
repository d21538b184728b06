import { expect, test } from 'vitest';
import { parseInputs } from '../../cli/preview/files.ts';

const named = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const [a, b] = [named('a'), named('b')];
const yaml = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const both = `${yaml('a')}---\n${yaml('b')}`;
const read = (content: string | Buffer) => parseInputs(Buffer.from(content), 'f.yaml').map(({ object }) => object);

test.each<[string, string | Buffer]>([
  ['several documents', both],
  ['comments and empty documents', `# top\n---\n---\n${yaml('a')}...\n--- # next\n${yaml('b')}---\n# end`],
  ['a directive', `%YAML 1.1\n---\n${both}`],
  ['CRLF', both.replaceAll('\n', '\r\n')],
  ['joined files with byte-order marks', `\uFEFF${yaml('a')}\uFEFF---\n${yaml('b')}`],
  ['UTF-16LE', Buffer.from(`\uFEFF${both}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${both}`, 'utf16le').swap16()],
  ['a List, with tabs', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [a, b] }, null, '\t')],
  ['a typed list', JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMapList', items: [{ metadata: a.metadata }, b] })],
  ["jq's output", [a, b].map((object) => JSON.stringify(object, null, 2)).join('\n')],
  ['JSON lines', [a, b].map((object) => JSON.stringify(object)).join('\n')],
])('reads %s', (_, content) => expect(read(content)).toEqual([a, b]));

test('reads values as kubectl does', () => {
  const [object] = read(`${yaml('a')}spec: [9223372036854775807, yes, 0644, 2026-01-01, 9:30]\n`);
  expect(object?.spec).toEqual([9223372036854775807n, true, 420, '2026-01-01', '9:30']);
});

test.each<[string | Buffer, string]>([
  [`${both}\tpassword: hunter2\n`, 'f.yaml:10: this is not valid YAML'],
  [`${both}kind: hunter2\n`, 'f.yaml:10: this is not valid YAML or JSON (duplicate key)'],
  [`${both}password: *hunter2\n`, 'f.yaml:6: an alias'],
  [`${both}---\n# note\nkind: ConfigMap\n`, 'f.yaml:12: apiVersion is missing'],
  [yaml('2024'), 'f.yaml:1: metadata.name must be text'],
  [`\`\`\`yaml\n${both}`, 'f.yaml:1: this is not valid YAML or JSON (remove the Markdown fence)'],
  ['hunter2', 'f.yaml:1: this is not a Kubernetes object'],
  [`${yaml('a')}spec: { ratio: .inf }`, 'f.yaml:1: spec.ratio is not a value that JSON can hold'],
  [Buffer.from(`${yaml('a')}# é`, 'latin1'), 'f.yaml:5: this is not UTF-8'],
])('names the line of a mistake, and quotes nothing (%#)', (content, message) => {
  expect(() => read(content)).toThrow(message);
  expect(() => read(content)).not.toThrow('hunter2');
});
