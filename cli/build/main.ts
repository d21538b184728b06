import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtInFunctions } from '../functions.ts';
import { bundleFunction, bundleProgram } from './bundle.ts';

const dist = fileURLToPath(new URL('../../dist', import.meta.url));
const installSweep = fileURLToPath(new URL('../manifests/install-sweep.ts', import.meta.url));

const builds = builtInFunctions.map(({ definition, entry }) =>
  bundleFunction(entry, join(dist, `${definition.name}.js`)),
);
if (existsSync(installSweep)) builds.push(bundleProgram(installSweep, join(dist, 'install-sweep.js')));
await Promise.all(builds);
// The bundles run either way, but start sooner without Node's ES module loader.
await writeFile(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
console.log(`Built ${builds.length} programs in ${dist}`);
