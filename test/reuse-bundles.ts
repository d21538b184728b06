// Most test files run a function of this checkout. Each is built once in a run, and then copied.
import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inject, vi } from 'vitest';

vi.mock('../cli/build/bundle.ts', async (importOriginal) => {
  const real = await importOriginal();
  async function bundleFunction(entry, outfile) {
    const path = relative(fileURLToPath(new URL('..', import.meta.url)), entry);
    if (!/^(functions|test)\//.test(path)) return real.bundleFunction(entry, outfile);
    const built = join(inject('bundles'), `${path}.js`);
    if (!existsSync(built)) await real.bundleFunction(entry, built);
    await cp(built, outfile);
  }
  return { ...real, bundleFunction };
});
