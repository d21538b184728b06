import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtInFunctions } from '../functions.ts';
import { kustomizeTree } from './kustomize.ts';

const folder = fileURLToPath(new URL('../../knative', import.meta.url));
const files = Object.entries(kustomizeTree(builtInFunctions.map(({ definition }) => definition)));

// Only these two, since a user's own overlay may lie beside them.
for (const generated of ['base', 'components']) rmSync(join(folder, generated), { recursive: true, force: true });
for (const [path, text] of files) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}
console.log(`wrote ${files.length} files to knative/`);
