// Follows docs/writing-a-function.md outside the checkout, with the commands and the code that it shows.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, test } from 'vitest';
import { makeTempFolder, startChild } from '../../cli/cluster/index.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const TIMEOUT = { timeout: 600_000 };
const blocks = [...readFileSync(join(ROOT, 'docs/writing-a-function.md'), 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms)];
const [fromTarball, fromGit, startProject, tutorial] = blocks.flatMap(([, type, text]) => (type === 'sh' ? text : []));
const tutorialFiles = blocks.flatMap(([, type, text]) => (type === 'sh' ? [] : [[/^\S+ (.*)/.exec(text)[1], text]]));

const scratch = makeTempFolder();
const CLONE = join(scratch.path, 'clone');
afterAll(scratch.remove);

// The work tree, not HEAD, so that a change is tested before it is committed.
beforeAll(() => {
  for (const name of readdirSync(ROOT).filter((name) => !['.git', 'node_modules', 'dist'].includes(name))) {
    cpSync(join(ROOT, name), join(CLONE, name), { recursive: true });
  }
  const commit = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '-qnm',
    'Copy',
    '--no-gpg-sign',
  ];
  for (const args of [['init', '-q'], ['add', '.'], commit]) execFileSync('git', args, { cwd: CLONE });
});

/** A user's shell in a new folder. Nothing of the checkout is on its PATH. */
function shellIn(name) {
  const folder = join(scratch.path, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  const path = process.env.PATH.split(delimiter).filter((each) => !each.includes('node_modules'));
  const inherited = Object.entries(process.env).filter(([name]) => !/^(VITEST|NODE_ENV|NODE_PATH)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    CLONE,
    PATH: [join(folder, 'node_modules/.bin'), ...path].join(delimiter),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_ignore_scripts: 'true',
  };
  async function sh(script) {
    const child = startChild('sh', ['-exc', script], { cwd: folder, env });
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    if ((await child.exited) !== 0) throw new Error(`${output}\n${child.failure().message}`);
    return output;
  }
  return { folder, sh };
}

test.concurrent('from the tarball: the sandbox passes, as does a new project', TIMEOUT, async ({ expect }) => {
  const { sh } = shellIn('tarball');
  await sh(fromTarball);
  expect(await sh('zeroloop dev --once')).toMatch(/ ring .* asleep .*have converged, an alarm has rung/s);
  expect(await sh(startProject)).toMatch(/2 passed/);
});

test.concurrent('from a git URL: the same, and then the tutorial', TIMEOUT, async ({ expect }) => {
  const { folder, sh } = shellIn('git');
  await sh(fromGit);
  expect(await sh(startProject)).toMatch(/2 passed/);
  expect(await sh('cd expiry; zeroloop dev --once')).toMatch(/Reminder default\/tea.*1 example has converged/s);

  const project = join(folder, 'expiry');
  for (const [path, text] of tutorialFiles) writeFileSync(join(project, path), text);
  // This time, with the project's own copy.
  const output = await sh(`cd expiry; PATH="$PWD/node_modules/.bin:$PATH"\n${tutorial}`);
  expect(output).toMatch(/6 passed.*delete Namespace preview-41.*1 example has converged, no alarm was due/s);

  const programs = readFileSync(join(project, 'install.yaml'), 'utf8').match(/dist\/[\w-]+\.js/g);
  expect(programs).toEqual(expect.arrayContaining(['dist/expiry.js', 'dist/install-sweep.js']));
  expect(programs.filter((program) => !existsSync(join(project, program)))).toEqual([]);
  await expect(sh('node expiry/dist/relay.js expiri')).rejects.toThrow('did you mean expiry?');
});
