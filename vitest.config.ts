import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: [{ find: /^zeroloop$/, replacement: fileURLToPath(new URL('shared/index.ts', import.meta.url)) }] },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/setup.ts',
    setupFiles: 'test/reuse-bundles.ts',
    // Loading the modules anew for each file would take a tenth of the run. So a support file may not set hooks on import.
    isolate: false,
    // Most files run an API server of their own. Three keep two cores busy.
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
