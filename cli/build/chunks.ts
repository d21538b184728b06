import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Plugin, transform } from 'esbuild';
import { deferImports } from './deferred.ts';
import { fixedLocale } from './fixed-locale.ts';
import { slimKubeConfig } from './slim-kubeconfig.ts';

/** CommonJS source by the name under which other chunks require it. */
export type Chunks = Record<string, string>;

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const TARGET = 'node20.19';

const publicFace: Plugin = {
  name: 'public-face',
  setup(bundler): void {
    bundler.onResolve({ filter: /^zeroloop$/ }, () =>
      bundler.resolve('./shared/index.ts', { resolveDir: ROOT, kind: 'import-statement' }),
    );
  },
};

/** The runtime's own copy, so that a function needs no node_modules and a bundle never holds two. */
export const ownZod: Plugin = {
  name: 'own-zod',
  setup(bundler): void {
    bundler.onResolve({ filter: /^zod(\/|$)/ }, ({ path, kind, pluginData }) =>
      pluginData === ROOT ? undefined : bundler.resolve(path, { resolveDir: ROOT, kind, pluginData: ROOT }),
    );
  },
};

/**
 * Splits a program at each `import()` and each deferred import. Its entry is the chunk `./<name>.js`. A module that
 * both sides of an `import()` use lands in a chunk of its own, so it still exists once.
 */
export async function compileChunks(
  input: Pick<BuildOptions, 'stdin' | 'entryPoints'>,
  name = 'main',
): Promise<Chunks> {
  const deferred = new Map<string, Promise<Chunks>>();
  const defer = (chunk: string, file: string): void => {
    if (deferred.has(chunk)) return;
    const compiling = compileChunks({ entryPoints: [file] }, chunk);
    // Awaited below, unless the main build fails first.
    compiling.catch(() => {});
    deferred.set(chunk, compiling);
  };
  const { outputFiles, metafile } = await build({
    ...input,
    absWorkingDir: ROOT,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: TARGET,
    outdir: 'chunks',
    entryNames: name,
    write: false,
    metafile: true,
    logLevel: 'silent',
    define: { 'import.meta.url': '__bundleUrl' },
    plugins: [publicFace, ownZod, slimKubeConfig, fixedLocale, deferImports(defer)],
  });

  const own = outputFiles.map(async ({ path, text }) => {
    const entry = metafile.outputs[`chunks/${basename(path)}`]?.entryPoint;
    const isLibrary = entry?.includes('node_modules/') ?? false;
    const isCommonJs = entry !== undefined && metafile.inputs[entry]?.format === 'cjs';
    // esbuild offers a CommonJS entry only as a default export, which would lose its named ones.
    const unwrap = isCommonJs ? '\nmodule.exports = module.exports.default;' : '';
    return { [`./${basename(path)}`]: (await toCommonJs(text, isLibrary)) + unwrap };
  });
  return Object.assign({}, ...(await Promise.all([...own, ...deferred.values()])));
}

/** esbuild splits only ES modules, and only CommonJS can be compiled from text without the ES module loader. */
async function toCommonJs(source: string, isLibrary: boolean): Promise<string> {
  const { code } = await transform(source, {
    format: 'cjs',
    target: TARGET,
    supported: { 'dynamic-import': false },
    // Our own names stay, for stack traces.
    minifyIdentifiers: isLibrary,
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'eof',
    logLevel: 'silent',
  });
  return `"use strict";${code}`;
}
