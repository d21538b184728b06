import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { FunctionSource } from '../functions.ts';
import { bundleFunction, bundleProgram, bundleRelay } from './bundle.ts';

const INSTALL_SWEEP = fileURLToPath(new URL('../manifests/install-sweep.ts', import.meta.url));

/** In every image, beside the functions. */
export const HELPER_PROGRAMS = ['install-sweep', 'relay'];

/** Writes all that an image of these functions holds. Gives the programs' file names. */
export async function buildPrograms(functions: FunctionSource[], dist: string): Promise<string[]> {
  const names = functions.map(({ definition }) => definition.name);
  const taken = names.find((name) => HELPER_PROGRAMS.includes(name));
  if (taken) throw new Error(`a function cannot be named ${taken}: ${taken}.js is a program of zeroloop's own`);
  await Promise.all([
    ...functions.map(({ definition, entry }) => bundleFunction(entry, join(dist, `${definition.name}.js`))),
    bundleProgram(INSTALL_SWEEP, join(dist, 'install-sweep.js')),
    bundleRelay(functions, join(dist, 'relay.js')),
  ]);
  // The bundles run either way, but start sooner without Node's ES module loader.
  await writeFile(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
  return [...names, ...HELPER_PROGRAMS].map((name) => `${name}.js`);
}
