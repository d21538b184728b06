import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../../cli/cluster/eventually.ts';
import { findPrograms, listenOnLoopback, makeTempFolder, startControlPlane } from '../../cli/cluster/index.ts';

let scratch;
let temp;
beforeEach(() => {
  scratch = makeTempFolder();
  temp = join(scratch.path, 'temp');
  mkdirSync(temp);
  vi.stubEnv('TMPDIR', temp);
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await scratch.remove();
});

test('a port that is taken is given up for another, and stopping leaves nothing', async () => {
  const squatter = createServer((socket) => socket.destroy());
  const port = await listenOnLoopback(squatter);
  onTestFinished(() => void squatter.close());
  const plane = await startControlPlane({ port });
  onTestFinished(plane.stop);
  expect(new URL(plane.server).port).not.toBe(String(port));
  await plane.stop();
  expect(readdirSync(temp)).toEqual([]);
  await expect(fetch(plane.server)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
});

test('a server that fails to start is quoted, and leaves nothing', async () => {
  const { etcd } = await findPrograms(['etcd']);
  const script = (name, text) => writeFileSync(join(scratch.path, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  script('etcd', `exec '${etcd}' "$@"`);
  script('kube-apiserver', 'echo "unknown flag" >&2; exit 3');
  vi.stubEnv('KUBEBUILDER_ASSETS', scratch.path);
  await expect(startControlPlane()).rejects.toThrow('kube-apiserver exited with code 3\nunknown flag');
  expect(readdirSync(temp)).toEqual([]);
});

test('a start can be given up', async () => {
  await expect(startControlPlane({ signal: AbortSignal.abort(new Error('enough')) })).rejects.toThrow('enough');
  expect(readdirSync(temp)).toEqual([]);
});

test.each(['SIGINT', 'SIGKILL'])('%s to the owner ends its children and removes its folders', async (signal) => {
  // The child's connection shows that it lives; a process id would also count one that is dead but not yet reaped.
  const witness = createServer();
  const child = `require('node:net').connect(${await listenOnLoopback(witness)}, '127.0.0.1')`;
  const program = `
    import { makeTempFolder, startChild } from '${new URL('../../cli/cluster/processes.ts', import.meta.url)}';
    console.log(makeTempFolder().path);
    startChild(process.execPath, ['-e', ${JSON.stringify(child)}]);`;
  const owner = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program], { detached: true });
  const [[line], [socket]] = await Promise.all([once(owner.stdout, 'data'), once(witness, 'connection')]);
  witness.close();
  const folder = String(line).trim();
  expect(existsSync(folder)).toBe(true);

  process.kill(-owner.pid, signal);
  await once(socket.resume(), 'close');
  await eventually(() => expect(existsSync(folder)).toBe(false));
});
