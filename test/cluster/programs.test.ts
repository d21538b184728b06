import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { download } from '../../cli/cluster/download.ts';
import { CLUSTER_PROGRAMS, findPrograms, listenOnLoopback, makeTempFolder } from '../../cli/cluster/index.ts';
import { releasesFor } from '../../cli/cluster/releases.ts';

const PROGRAM = '#!/bin/sh\necho works\n';
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

let scratch;
let server;
let origin;
let files;
let lines;

beforeEach(async () => {
  scratch = makeTempFolder();
  files = { '/etcd': PROGRAM, '/etcd.sha256': `${sha256(PROGRAM)}  etcd\n` };
  lines = [];
  server = createServer(({ url }, response) => {
    if (url === '/cut/etcd')
      return response.writeHead(200, { 'content-length': 99 }).write('#!', () => response.destroy());
    response.statusCode = url in files ? 200 : 404;
    response.end(files[url]);
  });
  origin = `http://127.0.0.1:${await listenOnLoopback(server)}`;
});
afterEach(async () => {
  server.close().closeAllConnections();
  await scratch.remove();
});

function put(path, text = PROGRAM) {
  const file = join(scratch.path, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: 0o755 });
  return file;
}

function served(path, { name = 'served', checksum = { hex: sha256(PROGRAM) }, members } = {}) {
  const file = { url: origin + path, checksum: { algorithm: 'sha256', ...checksum }, members };
  return { name, programs: ['etcd'], install: (...args) => download(file, ...args) };
}

const find = async (releases, env = {}, name = 'etcd') =>
  (
    await findPrograms([name], {
      releases,
      env: { XDG_CACHE_HOME: scratch.path, ...env },
      report: (line) => lines.push(line),
    })
  )[name];
const cached = () => readdirSync(join(scratch.path, 'zeroloop'));
const run = (program) => execFileSync(program, { encoding: 'utf8' });

test('KUBEBUILDER_ASSETS comes before PATH, and PATH before an install', async () => {
  const [inAssets, onPath] = [put('assets/etcd'), put('path/etcd')];
  expect(await find([served('/etcd')], { KUBEBUILDER_ASSETS: dirname(inAssets), PATH: dirname(onPath) })).toBe(
    inAssets,
  );
  expect(await find([served('/etcd')], { KUBEBUILDER_ASSETS: scratch.path, PATH: dirname(onPath) })).toBe(onPath);
  expect(lines).toEqual([]);
});

test('an archive is downloaded once, with progress', async () => {
  put('archive/tools/etcd');
  execFileSync('tar', ['-czf', 'tools.tar.gz', '-C', 'archive', 'tools'], { cwd: scratch.path });
  const archive = readFileSync(join(scratch.path, 'tools.tar.gz'));
  const releases = [served('/tools.tar.gz', { checksum: { hex: sha256(archive) }, members: ['tools/etcd'] })];
  files = { '/tools.tar.gz': archive };
  const program = await find(releases);
  expect(run(program)).toBe('works\n');
  expect(lines).toContain('tools.tar.gz: 100% of 1 MiB');
  files = {};
  expect(await find(releases)).toBe(program);
});

test('a published checksum is held against the download', async () => {
  const checksum = { url: `${origin}/etcd.sha256` };
  files['/other/etcd'] = 'something else';
  await expect(find([served('/other/etcd', { checksum })])).rejects.toThrow(`not ${sha256(PROGRAM)}`);
  expect(run(await find([served('/etcd', { checksum })]))).toBe('works\n');
});

test.each([
  ['altered', '/etcd.sha256', 'has the sha256'],
  ['missing', '/absent', '/absent answered 404'],
  ['cut short', '/cut/etcd', '/cut/etcd: '],
])('a download that is %s leaves nothing in the cache', async (_, path, cause) => {
  await expect(find([served(path)])).rejects.toThrow(cause);
  expect(cached()).toEqual([]);
});

test('installs at the same time end with one whole copy', async () => {
  const programs = await Promise.all([1, 2, 3].map(() => find([served('/etcd')])));
  expect(programs.map(run)).toEqual(['works\n', 'works\n', 'works\n']);
  expect(cached()).toEqual(['served']);
});

const condaOnly = (script) =>
  releasesFor(put('micromamba', `#!/bin/sh\n${script}\n`), 'linux', 'x64').filter(({ name }) =>
    name.startsWith('conda'),
  );

test('conda is asked for the pinned package, and for no other', async () => {
  const releases = condaOnly(
    `mkdir -p "$4/bin"; printf '#!/bin/sh\\necho %s' "$*" > "$4/bin/cue"; chmod +x "$4/bin/cue"`,
  );
  expect(run(await find(releases, {}, 'cue'))).toMatch(/ --override-channels --channel conda-forge cue=0\.16\.1\n$/);
  expect(cached()).toEqual(['conda-forge-cue-0.16.1-linux-amd64']);
});

test('when conda fails it is quoted, and a download is tried next', async () => {
  const releases = condaOnly('echo "nothing provides etcd" >&2; exit 1');
  await expect(find(releases)).rejects.toThrow(/etcd is missing.*KUBEBUILDER_ASSETS.*nothing provides etcd/s);
  expect(run(await find([...releases, served('/etcd')]))).toBe('works\n');
});

test.each([
  ['linux', 'x64', []],
  ['linux', 'arm64', []],
  ['darwin', 'x64', ['kube-controller-manager']],
  ['darwin', 'arm64', ['kube-controller-manager']],
])('on %s %s, the programs with no download are %j', (os, cpu, missing) => {
  const offered = releasesFor(undefined, os, cpu).flatMap(({ programs }) => programs);
  expect([...CLUSTER_PROGRAMS, 'cue'].filter((name) => !offered.includes(name))).toEqual(missing);
});
