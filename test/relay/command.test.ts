import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { makeTempFolder } from '../../cli/cluster/index.ts';
import { startSink } from '../../cli/testing/index.ts';
import { buildRelay } from './support.ts';

const folder = makeTempFolder();
let bundle, sink;

beforeAll(async () => {
  [bundle, sink] = await Promise.all([buildRelay(folder.path), startSink()]);
  const kubeconfig = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a' } }],
    clusters: [{ name: 'a', cluster: { server: sink.url } }],
  };
  writeFileSync(join(folder.path, 'config'), JSON.stringify(kubeconfig));
});
afterAll(() => Promise.all([folder.remove(), sink?.stop()]));

function run(program, args, settings) {
  const env = {
    PATH: process.env.PATH,
    KUBECONFIG: 'config',
    K_SINK: sink.url,
    HOST: '127.0.0.1',
    PORT: '0',
    ...settings,
  };
  return new Promise((resolve) => {
    const child = execFile(program, args, { cwd: folder.path, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    onTestFinished(() => child.kill());
  });
}

test("the package's bin works through a link, from another folder", async () => {
  const manifest = new URL('../../package.json', import.meta.url);
  const zeroloop = join(folder.path, 'zeroloop');
  symlinkSync(fileURLToPath(new URL(JSON.parse(readFileSync(manifest, 'utf8')).bin.zeroloop, manifest)), zeroloop);
  expect(await run(zeroloop, ['--help'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ +relay +post/m) });
  expect(await run(zeroloop, ['relay', '--help'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('K_SINK'),
  });
  expect(await run(zeroloop, ['rely'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean relay?'),
  });
  expect(await run(zeroloop, ['relay', 'remdy'])).toEqual({
    code: 2,
    stdout: '',
    stderr: 'zeroloop: no function is named "remdy"; did you mean remedy?\n',
  });
});

test.each([
  [[], {}, "argument 'function'"],
  [['database'], {}, 'choose one of'],
  [['remedy', 'work'], {}, 'too many arguments'],
  [['remedy', '--kubconfig', 'config'], {}, 'Did you mean --kubeconfig?'],
  [['remedy', '--kubeconfig=absent'], {}, '--kubeconfig: kubeconfig absent does not exist'],
  [['remedy', '--context=b'], {}, 'no context named "b"'],
  [['remedy'], { ZEROLOOP_OBJECTS_KUBECONFIG: 'absent' }, 'ZEROLOOP_OBJECTS_KUBECONFIG:'],
  [['remedy'], { K_SINK: '' }, 'K_SINK: must be set'],
  [['remedy'], { K_SINK: 'broker' }, 'K_SINK:'],
  [['remedy'], { ZEROLOOP_WATCH_NAMESPACES: 'a' }, 'clusters have no namespace'],
  [['remedy'], { ZEROLOOP_INSTANCE: 'A B' }, 'ZEROLOOP_INSTANCE:'],
  [['remedy'], { ZEROLOOP_RELAY_SILENCE: '90' }, 'ZEROLOOP_RELAY_SILENCE:'],
])('%j with %j stops with one line', async (args, settings, cause) => {
  const { code, stderr } = await run(process.execPath, [bundle, ...args], settings);
  expect([code, stderr.trimEnd().split('\n')]).toEqual([2, [expect.stringContaining(cause)]]);
});

test('so does a port that is taken', async () => {
  const { code, stderr } = await run(process.execPath, [bundle, 'remedy'], { PORT: new URL(sink.url).port });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^relay: PORT, HOST: .*EADDRINUSE.*\n$/)]);
});
