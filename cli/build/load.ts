import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { build, type Message } from 'esbuild';
import { messageOf } from '../../shared/api/errors.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import * as publicFace from '../../shared/index.ts';
import { ownZod } from './chunks.ts';

export interface Loaded {
  definition: FunctionDefinition;
  /** The absolute paths of the files that it was made from. */
  files: string[];
}

/**
 * Evaluates a function's source afresh, in this process. Its `zeroloop` is this very copy of the runtime, whatever is
 * installed beside it, since errors such as `StartAgain` are recognised by their class.
 */
export async function loadFunction(entry: string): Promise<Loaded> {
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [entry],
      bundle: true,
      format: 'cjs',
      platform: 'node',
      external: ['zeroloop'],
      define: { 'import.meta.url': JSON.stringify(pathToFileURL(entry).href) },
      plugins: [ownZod],
      write: false,
      metafile: true,
      logLevel: 'silent',
    });
    const module: { exports: { default?: FunctionDefinition } } = { exports: {} };
    const fromEntry = createRequire(entry);
    const require = (name: string): unknown => (name === 'zeroloop' ? publicFace : fromEntry(name));
    const parameters = ['module', 'exports', 'require', '__filename', '__dirname'];
    const run = compileFunction(outputFiles[0]?.text ?? '', parameters, { filename: entry });
    run(module, module.exports, require, entry, dirname(entry));
    const definition = module.exports.default;
    if (typeof definition?.reconcile !== 'function' || !definition.for) {
      throw new Error('it must `export default defineFunction({ name, for, reconcile })`');
    }
    return { definition, files: Object.keys(metafile.inputs).map((file) => resolve(file)) };
  } catch (error) {
    throw new Error(compilerComplaint(error) ?? `${entry}: ${messageOf(error)}`);
  }
}

function compilerComplaint(error: unknown): string | undefined {
  const [first] = (error as { errors?: Message[] } | undefined)?.errors ?? [];
  const place = first?.location;
  return place ? `${place.file}:${place.line}:${place.column + 1}: ${first.text}` : undefined;
}
