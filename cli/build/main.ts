import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtInFunctions } from '../functions.ts';
import { bundleFunction, bundleProgram } from './bundle.ts';

const dist = fileURLToPath(new URL('../../dist', import.meta.url));
const PROGRAMS = { 'install-sweep': '../manifests/install-sweep.ts', relay: '../relay/main.ts' };

const builds = builtInFunctions.map(({ definition, entry }) =>
  bundleFunction(entry, join(dist, `${definition.name}.js`)),
);
for (const [name, entry] of Object.entries(PROGRAMS)) {
  builds.push(bundleProgram(fileURLToPath(new URL(entry, import.meta.url)), join(dist, `${name}.js`)));
}
await Promise.all(builds);
// The bundles run either way, but start sooner without Node's ES module loader.
await writeFile(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
console.log(`Built ${builds.length} programs in ${dist}`);
