import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { isDnsLabel } from '../../shared/api/names.ts';
import { HELPER_PROGRAMS } from '../build/programs.ts';
import { makeTempFolder } from '../cluster/processes.ts';
import { builtInFunctions } from '../functions.ts';
import { UsageError } from '../program.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const TEMPLATE = join(ROOT, 'template');
/** Stands for the function's name in the template's paths and text. */
const PLACEHOLDER = 'my-function';
const TARBALL = 'vendor/zeroloop.tgz';

/** Writes a new project into a folder that is absent or empty. */
export async function createProject(name: string, folder: string): Promise<void> {
  checkName(name);
  if (existsSync(folder) && (!statSync(folder).isDirectory() || readdirSync(folder).length > 0)) {
    throw new Error(`${folder} already exists, and nothing is overwritten; choose another name`);
  }
  const files = { ...projectFiles(name), [TARBALL]: await packThisCopy() };
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents, { flag: 'wx' });
  }
}

function checkName(name: string): void {
  if (!isDnsLabel(name) || !/^[a-z].{0,39}$/.test(name)) {
    const rule = 'at most 40 lower-case letters, digits and hyphens, from a letter to a letter or digit';
    throw new UsageError(`${JSON.stringify(name)} cannot name a function: use ${rule}`);
  }
  const taken = ['zeroloop', ...HELPER_PROGRAMS, ...builtInFunctions.map(({ definition }) => definition.name)];
  if (taken.includes(name)) throw new UsageError(`${name} is a name of zeroloop's own; choose another`);
}

/** Each text file of a new project, by its path. */
export function projectFiles(name: string): Record<string, string> {
  const named = (text: string): string => text.replaceAll(PLACEHOLDER, name);
  const copied = readdirSync(TEMPLATE, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(TEMPLATE, path)).isFile())
    .map((path) => [named(path), named(readFileSync(join(TEMPLATE, path), 'utf8'))]);
  return {
    ...Object.fromEntries(copied),
    'package.json': `${JSON.stringify(manifestOf(name), undefined, 2)}\n`,
    // npm leaves a file of this name out of a package, so the template cannot hold it.
    '.gitignore': 'node_modules/\ndist/\n',
  };
}

function manifestOf(name: string): object {
  const {
    engines,
    dependencies,
    devDependencies: tools,
  } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  return {
    name,
    private: true,
    type: 'module',
    engines,
    scripts: { start: 'zeroloop dev', test: 'vitest run', typecheck: 'tsc', build: 'zeroloop build' },
    dependencies: { zeroloop: `file:${TARBALL}`, zod: dependencies.zod },
    devDependencies: { '@types/node': tools['@types/node'], typescript: tools.typescript, vitest: tools.vitest },
  };
}

/**
 * zeroloop is on no registry, and the path or URL that this copy came from may be out of reach for `docker build`
 * and for colleagues. So a project carries the copy that made it.
 */
async function packThisCopy(): Promise<Buffer> {
  const scratch = makeTempFolder();
  try {
    await promisify(execFile)('npm', ['pack', ROOT, '--ignore-scripts', '--loglevel=error'], { cwd: scratch.path });
    const tarball = readdirSync(scratch.path).find((file) => file.endsWith('.tgz'));
    if (!tarball) throw new Error(`\`npm pack ${ROOT}\` wrote no tarball`);
    return readFileSync(join(scratch.path, tarball));
  } finally {
    await scratch.remove();
  }
}
