import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { listenOnLoopback, makeTempFolder } from '../../cli/cluster/index.ts';
import { releasesFor } from '../../cli/cluster/releases.ts';
import { ApplicationError } from '../../functions/application/model.ts';
import { CUE, item, outcome, realCue } from './cue-support.ts';

const folder = makeTempFolder();
afterAll(() => folder.remove());

const RANGE = 'import "list"\nn: list.Range(0, 1000, 1)\n';
const LOOP = `${RANGE}output: [for a in n for b in n for c in n if a < 0 {a}]`;
const SOUND = item('output: 1');

/** A stand-in that runs these shell lines and then the real program. */
function wrapped(name: string, before: string, after = '') {
  const path = join(folder.path, name);
  writeFileSync(path, `#!/bin/sh\n${before}\n'${CUE}' "$@"\n${after}\n`, { mode: 0o755 });
  return { ZEROLOOP_CUE: path };
}

test.each([
  ['loops', LOOP, /more than 1 s of processor time/],
  [
    'allocates',
    'import "strings"\noutput: [for i, _ in strings.Split("a" * 9999, "") {"\\(i)" * 999999}]',
    /more than 160 MiB/,
  ],
  ['prints', 'a: "a" * 999999\noutput: [a, a, a, a, a, a, a, a, a]', /more than 8 MiB/],
])('a template that %s without end is stopped, and harms no other', async (what, template, why) => {
  // Room in the other limits, so that this one is met first.
  const limits = {
    ZEROLOOP_APPLICATION_CUE_CPU_SECONDS: what === 'loops' ? '1' : '',
    ZEROLOOP_APPLICATION_CUE_MEMORY_MIB: what === 'allocates' ? '' : '512',
  };
  const [own, other] = await Promise.all([
    realCue(limits).evaluate([SOUND, item(template, {}, {}, 'runaway'), SOUND]),
    realCue().evaluate([SOUND]),
  ]);
  expect([...own, ...other].map(outcome)).toEqual([1, expect.stringMatching(why), 1, 1]);
  expect(outcome(own[1])).toMatch(/^runaway: /);
});

test('a pass gives up after three runaways, and says which came first', async () => {
  const items = [0, 1, 2, 3].map((i) => item('output: 1e999', {}, {}, `c${i}`));
  expect(outcome((await realCue().evaluate(items))[3])).toMatch(/^c3: not evaluated, after c0: /);
});

test('a template reaches no file, server or variable', async () => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests)));
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  const file = join(folder.path, 'private.json');
  writeFileSync(file, '"private"');
  mkdirSync(join(folder.path, 'cue.mod'));
  writeFileSync(join(folder.path, 'cue.mod/module.cue'), 'module: "a.test"\nlanguage: version: "v0.16.1"');
  vi.stubEnv('ZEROLOOP_PRIVATE', 'private');
  try {
    const results = await realCue().evaluate(
      [
        `import "tool/file"\noutput: file.Read & {filename: "${file}"}`,
        `import "tool/http"\noutput: http.Get & {url: "${url}"}`,
        'import "tool/os"\noutput: os.Getenv & {ZEROLOOP_PRIVATE: string}',
        'import "a.test/b"\noutput: b',
        `@extern(embed)\noutput: _ @embed(file="${file}")`,
        'output: string @tag(dir, var=cwd)',
      ].map((template) => item(template)),
    );
    for (const result of results) expect(result).toBeInstanceOf(ApplicationError);
    expect(requests).toBe(0);

    const seen = join(folder.path, 'seen');
    await realCue(wrapped('watched', `export -p > '${seen}'`)).evaluate([SOUND]);
    expect(readFileSync(seen, 'utf8')).toMatch(/CUE_REGISTRY=.none/);
    expect(readFileSync(seen, 'utf8')).not.toMatch(/ZEROLOOP|HOME|KUBE/);
  } finally {
    vi.unstubAllEnvs();
    server.close();
  }
});

test('a batch is one process, and no more run at once than allowed', async () => {
  const log = join(folder.path, 'log');
  const env = {
    ...wrapped('counted', `echo in >> '${log}'`, `echo out >> '${log}'`),
    ZEROLOOP_APPLICATION_CUE_CONCURRENCY: '1',
  };
  await Promise.all([[SOUND, SOUND], [SOUND], [], [SOUND]].map((items) => realCue(env).evaluate(items)));
  expect(readFileSync(log, 'utf8')).toBe('in\nout\n'.repeat(3));
});

test.each([
  ['is missing', { ZEROLOOP_CUE: join(folder.path, 'absent') }, 60_000, /was not found.*ZEROLOOP_CUE/],
  ['cannot be run', { ZEROLOOP_CUE: folder.path }, 60_000, /could not be run.*ZEROLOOP_CUE/],
  ['meets the deadline', {}, 100, /deadline/],
])('when cue %s, the user is not blamed', async (_, env, deadlineMs, message) => {
  const error = await realCue(env, deadlineMs)
    .evaluate([item(LOOP)])
    .catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error).not.toBeInstanceOf(ApplicationError);
});

test('the image has the release that the sandbox installs', () => {
  const pinned = readFileSync('cli/cluster/releases.ts', 'utf8');
  const added = [...readFileSync('Dockerfile', 'utf8').matchAll(/sha256:(\w+) \\\n.*cue_v([\d.]+)_linux_(\w+)\./g)];
  expect(added.map(([, , , arch]) => arch)).toEqual(['amd64', 'arm64']);
  for (const [, checksum, version, arch = ''] of added) {
    expect(pinned).toContain(`'linux-${arch}': '${checksum}'`);
    expect(releasesFor(undefined, 'linux', arch).map(({ name }) => name)).toContain(`cue-${version}-linux-${arch}`);
  }
});
