import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { Plugin } from 'esbuild';

const namespace = 'fixed-locale';

/**
 * Names a locale for the luxon inside cron-parser, which would else load `Intl` to ask for the system's. No date of a
 * schedule depends on it. cron-parser is bundled apart, so a function's own luxon is untouched.
 */
export const fixedLocale: Plugin = {
  name: namespace,
  setup(bundler): void {
    bundler.onResolve({ filter: /^luxon$/ }, ({ path, importer }) =>
      /node_modules[/\\]cron-parser[/\\]/.test(importer)
        ? { path: createRequire(importer).resolve(path), namespace }
        : undefined,
    );
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `(module.exports = require(${JSON.stringify(path)})).Settings.defaultLocale = 'en-US';`,
      resolveDir: dirname(path),
    }));
  },
};
