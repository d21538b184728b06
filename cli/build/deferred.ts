import { relative, sep } from 'node:path';
import type { Plugin } from 'esbuild';

export const DEFERRED_PREFIX = 'deferred:';

/**
 * Static imports that most runs never call. Each is compiled when one of its exports is first read, so its callers
 * stay synchronous. It is bundled apart: list only modules that share no state with the rest. In code of our own,
 * prefer `import()`, which needs no entry here.
 */
const DEFERRED: { path: string; from?: string }[] = [
  { path: 'cron-parser' },
  { path: 'js-yaml' },
  { path: 'jsonpath-plus', from: '@kubernetes/client-node' },
  { path: 'node:child_process', from: '@kubernetes/client-node' },
  { path: '../schema/v1', from: 'cloudevents' },
  { path: 'json-bigint', from: 'cloudevents' },
  { path: 'uuid', from: 'cloudevents' },
];

export function deferImports(compile: (chunk: string, file: string) => void): Plugin {
  const filter = new RegExp(`^(${DEFERRED.map(({ path }) => path.replaceAll('.', '\\.')).join('|')})$`);
  return {
    name: 'defer-imports',
    setup(bundler): void {
      bundler.onResolve({ filter }, async ({ path, importer, kind, resolveDir, pluginData }) => {
        const from = DEFERRED.find((each) => each.path === path)?.from;
        const applies = !from || importer.split(sep).join('/').includes(`/node_modules/${from}/`);
        if (!applies || pluginData === DEFERRED) return undefined;
        if (path.startsWith('node:')) return { path: DEFERRED_PREFIX + path, external: true };

        const found = await bundler.resolve(path, { kind, resolveDir, pluginData: DEFERRED });
        if (found.errors.length > 0) return { errors: found.errors };
        // Named by its place, since two versions of a package may be installed.
        const chunk = relative(bundler.initialOptions.absWorkingDir ?? '', found.path).replace(/\W+/g, '-');
        compile(chunk, found.path);
        return { path: `${DEFERRED_PREFIX}./${chunk}.js`, external: true };
      });
    },
  };
}
