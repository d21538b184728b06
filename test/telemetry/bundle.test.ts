import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundleFunction } from '../../cli/build/bundle.ts';
import { makeTempFolder } from '../../cli/cluster/index.ts';
import { timerFunction } from '../runtime/support.ts';

test('the SDK lies compressed in a bundle, apart from what a start compiles', async () => {
  const { path, remove } = makeTempFolder();
  onTestFinished(remove);
  await bundleFunction(timerFunction.entry, join(path, 'timer.js'));
  const bundle = readFileSync(join(path, 'timer.js'), 'utf8');
  expect(/^\/\/\t"\.\/observer-\w+\.js"\t[\w+/=]+$/m.test(bundle)).toBe(true);
  const withBytecode = bundle.split('\n').filter((line) => line.split('\t').length === 4);
  expect(withBytecode.some((line) => line.startsWith('//\t"./main.js"'))).toBe(true);
  expect(withBytecode.some((line) => line.includes('opentelemetry'))).toBe(false);
});
