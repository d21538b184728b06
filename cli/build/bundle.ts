import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileChunks } from './chunks.ts';
import { link } from './link.ts';

const SERVE = fileURLToPath(new URL('../../shared/runtime/serve.ts', import.meta.url));

/** Writes one self-contained file that serves the function which `entry` exports by default. */
export async function bundleFunction(entry: string, outfile: string): Promise<void> {
  const contents = `
    import { serve } from ${JSON.stringify(SERVE)};
    import definition from ${JSON.stringify(resolve(entry))};
    serve(definition);`;
  await writeAtomically(outfile, link(await compileChunks({ stdin: { contents, resolveDir: dirname(SERVE) } })));
}

/** The same for a program that starts itself. It cannot use top-level `await`. */
export async function bundleProgram(entry: string, outfile: string): Promise<void> {
  await writeAtomically(outfile, link(await compileChunks({ entryPoints: [resolve(entry)] })));
}

/** `zeroloop relay` alone, for these functions. */
export async function bundleRelay(functions: { entry: string }[], outfile: string): Promise<void> {
  const contents = `
    import { runProgram } from '../program.ts';
    import { defineRelay } from '../relay/command.ts';
    ${functions.map(({ entry }, i) => `import f${i} from ${JSON.stringify(resolve(entry))};`).join('')}
    const known = [${functions.map((_, i) => `{ definition: f${i} }`).join()}];
    runProgram('relay', (command) => defineRelay(command, async () => known));`;
  const resolveDir = fileURLToPath(new URL('.', import.meta.url));
  await writeAtomically(outfile, link(await compileChunks({ stdin: { contents, resolveDir } })));
}

async function writeAtomically(file: string, text: string): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  await mkdir(dirname(file), { recursive: true });
  try {
    await writeFile(draft, text);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
