import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { crdsOf, makeTempFolder, realCrds } from '../../cli/cluster/index.ts';

const stamp = { entry: fileURLToPath(new URL('stamp/index.ts', import.meta.url)) };
const standIn = readFileSync(new URL('stamp/crds.yaml', import.meta.url), 'utf8');
const folder = makeTempFolder();
mkdirSync(join(folder.path, 'a/b'), { recursive: true });
writeFileSync(
  join(folder.path, 'a/b/all.yml'),
  `${standIn.replaceAll('notes', 'memos')}---\n${standIn.replace('Namespaced', 'Cluster')}`,
);
writeFileSync(join(folder.path, 'unrelated.yaml'), '{ not: [yaml');
afterAll(folder.remove);

const scopes = (crds) => Object.fromEntries(crds.map(({ spec }) => [spec.names.plural, spec.scope]));

test("a folder's CRD replaces the stand-in of its name, and brings no other", () => {
  expect(scopes(crdsOf([stamp], ''))).toEqual({ pingsources: 'Namespaced', notes: 'Namespaced' });
  expect(scopes(crdsOf([stamp], folder.path))).toEqual({ pingsources: 'Namespaced', notes: 'Cluster' });
});

test('more can be had by name', () => {
  expect(scopes(realCrds(['memos.test.zeroloop.dev'], folder.path))).toEqual({ memos: 'Namespaced' });
  expect(() => realCrds(['absent.example.com'], folder.path)).toThrow('no CRD named absent.example.com');
  expect(() => realCrds(['memos.test.zeroloop.dev'], '')).toThrow('set ZEROLOOP_TEST_CRDS');
});

test('a mistyped folder is an error, not a run on stand-ins', () => {
  expect(() => crdsOf([stamp], join(folder.path, 'absent'))).toThrow(/ZEROLOOP_TEST_CRDS: .*absent does not exist/);
});
