import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: [{ find: /^zeroloop$/, replacement: fileURLToPath(new URL('shared/index.ts', import.meta.url)) }] },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/setup.ts',
    setupFiles: 'test/reuse-bundles.ts',
    // Joined into one file, since every test file would load its thousand modules anew.
    deps: { optimizer: { ssr: { enabled: true, include: ['@kubernetes/client-node/dist/config.js'] } } },
    // Most files run an API server of their own. Three keep two cores busy.
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
