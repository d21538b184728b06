import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = new URL('../../', import.meta.url);
const IMPORT = /(?:^(?:import|export)\b[^;']*?\bfrom |^import |\b(?:import|require)\(\s*)'([^']+)'/gm;

/** Each import under a folder. A relative one is given as a path from the repository's root. */
function importsUnder(folder) {
  const files = readdirSync(new URL(folder, ROOT), { recursive: true }).filter((file) => file.endsWith('.ts'));
  const imports = files.flatMap((name) => {
    const file = `${folder}/${name}`;
    return [...readFileSync(new URL(file, ROOT), 'utf8').matchAll(IMPORT)].map(([, target]) => ({
      file,
      target: target.startsWith('.') ? posix.join(posix.dirname(file), target) : target,
    }));
  });
  expect(imports).not.toEqual([]);
  return imports;
}

test('a function imports only its own files, zeroloop, zod and node', () => {
  const isAllowed = ({ file, target }) =>
    /^(zeroloop$|zod\/|node:)/.test(target) || target.startsWith(`functions/${file.split('/')[1]}/`);
  expect(importsUnder('functions').filter((entry) => !isAllowed(entry))).toEqual([]);
});

test('the runtime imports neither a function nor the command line', () => {
  expect(importsUnder('shared').filter(({ target }) => /^(functions|cli|test)\//.test(target))).toEqual([]);
});

test('the command line and the harness need no test runner', () => {
  expect(importsUnder('cli').filter(({ target }) => /^(test\/|vitest|fast-check)/.test(target))).toEqual([]);
});
