import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { bundleProgram } from '../../cli/build/bundle.ts';
import { write } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'bundle-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('outside the repository, imports resolve, and what is behind import() loads late and shares its modules', async () => {
  write(folder, `console.log('loaded'); export { StartAgain } from 'zeroloop';`, 'late.ts');
  write(folder, `exports.named = 'named';`, 'old.cjs');
  const main = `
    import { StartAgain } from 'zeroloop';
    import * as z from 'zod/mini';
    console.log(z.string().parse('first'));
    import('./late.ts').then(async (late) => console.log(late.StartAgain === StartAgain, (await import('./old.cjs')).named));`;
  const bundle = join(folder, 'out', 'main.js');
  await bundleProgram(write(folder, main, 'main.ts'), bundle);
  expect(execFileSync(process.execPath, [bundle], { encoding: 'utf8', env: {} })).toBe('first\nloaded\ntrue named\n');
});

test('no kind of schedule has a bundle load Intl', async () => {
  const main = `
    import { parseCron } from 'zeroloop';
    Object.defineProperty(globalThis, 'Intl', { get() { throw new Error('Intl was loaded'); } });
    Promise.all(['@daily', '0 9 * * mon-fri', '@monthly', '0 0 13 feb fri'].map(async (text) =>
      (await parseCron(text, 'Europe/Berlin')).next(new Date('2026-01-03T12:00Z')).toISOString().slice(0, 13),
    )).then((times) => console.log(times.join(' ')));`;
  const bundle = join(folder, 'out', 'schedules.js');
  await bundleProgram(write(folder, main, 'schedules.ts'), bundle);
  expect(execFileSync(process.execPath, [bundle], { encoding: 'utf8', env: {} })).toBe(
    '2026-01-03T23 2026-01-05T08 2026-01-31T23 2026-02-05T23\n',
  );
});
