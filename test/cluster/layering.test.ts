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

const { dependencies } = JSON.parse(readFileSync(new URL('package.json', ROOT), 'utf8'));

function mayFunctionImport({ file, target }) {
  const isLibrary = Object.keys(dependencies).some((name) => `${target}/`.startsWith(`${name}/`));
  return isLibrary || /^(zeroloop$|node:)/.test(target) || target.startsWith(`functions/${file.split('/')[1]}/`);
}

test('a function imports only its own files, zeroloop, node and declared dependencies', () => {
  expect(importsUnder('functions').filter((entry) => !mayFunctionImport(entry))).toEqual([]);
});

test.each(['functions/ab/index.ts', 'shared/api/api.ts', 'cli/main.ts', 'zeroloop/testing', 'vitest', 'zodiac'])(
  'a function may not import %s',
  (target) => expect(mayFunctionImport({ file: 'functions/a/index.ts', target })).toBe(false),
);

test('the runtime imports neither a function nor the command line', () => {
  expect(importsUnder('shared').filter(({ target }) => /^(functions|cli|test)\//.test(target))).toEqual([]);
});

test('the command line and the harness need no test runner', () => {
  expect(importsUnder('cli').filter(({ target }) => /^(test\/|vitest|fast-check)/.test(target))).toEqual([]);
});
