import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';

const TIMEOUT = 300_000;
const shell = async (script) => (await promisify(execFile)('sh', ['-c', script])).stdout;
const plan = (name, spec) =>
  JSON.stringify({ apiVersion: 'kubeeye.kubesphere.io/v1alpha2', kind: 'InspectPlan', metadata: { name }, spec });

/** In a process group of its own, as a terminal would run it, and without reinstalling what the tests run on. */
function npmStart(...flags) {
  const child = spawn('npm', ['start', '--ignore-scripts', '--', ...flags], { detached: true });
  const sandbox = { pid: child.pid, output: '', closed: once(child, 'close') };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (sandbox.output += text));
  onTestFinished(() => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
  });
  return sandbox;
}

async function processes() {
  const rows = (await shell('ps -A -o pid=,ppid=,stat=,args=')).trim().split('\n');
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent, , ...args]) => ({ pid: Number(pid), parent: Number(parent), command: args.join(' ') }));
}

function descendants(all, pid) {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendants(all, child.pid)]);
}

test('kubectl and the printed curl line wake a function, and Ctrl-C leaves nothing', { timeout: TIMEOUT }, async () => {
  const sandbox = npmStart('inspect-plan');
  const logged = (pattern) => expect.poll(() => sandbox.output, { timeout: TIMEOUT / 2 }).toMatch(pattern);
  await logged(/inspect-plan +asleep/);
  const [, kubeconfig, get, kubectl] = /export KUBECONFIG=(\S+)\n +((\S+) .*)/.exec(sandbox.output);
  const asUser = (script) => shell(`export KUBECONFIG=${kubeconfig} KUBECACHEDIR=${kubeconfig}.cache; ${script}`);
  expect(await asUser(get)).toContain('nightly');

  await asUser(`echo '${plan('mine', { ruleNames: [{ name: 'kernel-settings' }] })}' | ${kubectl} create -f -`);
  await logged(/inspect-plan +asleep.*inspect-plan +woke.*create InspectTask mine-.*inspect-plan +asleep/s);
  expect(await asUser(`${kubectl} get inspecttasks -o name`)).toContain('/mine-');

  expect(JSON.parse(await shell(/^ +(curl .*)/m.exec(sandbox.output)[1]))).toMatchObject({ outcome: 'done' });
  expect(sandbox.output).not.toContain('\u001b');

  const started = descendants(await processes(), sandbox.pid);
  expect(started.some(({ command }) => command.includes('kube-controller-manager'))).toBe(true);
  process.kill(-sandbox.pid, 'SIGINT');
  await sandbox.closed;
  const survivors = async () => (await processes()).filter(({ pid }) => started.some((one) => one.pid === pid));
  await expect.poll(survivors).toEqual([]);
  expect(existsSync(kubeconfig)).toBe(false);
});
