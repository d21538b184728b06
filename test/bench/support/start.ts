import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

export interface Start {
  ms: number;
  /** Of all threads, and of child processes that have ended. NaN without Linux's /proc. */
  cpuMs: number;
  mib: number;
}

/** Starts a program with only `env`, and posts one reconcile event as soon as it listens. */
export async function coldStart(file: string, env: NodeJS.ProcessEnv, data: object): Promise<Start> {
  const began = performance.now();
  const child = spawn(process.execPath, [file], { env, stdio: ['ignore', 'pipe', 'inherit'], timeout: 60_000 });
  const exited = once(child, 'exit');
  try {
    const { value: line } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
    if (!line) throw new Error(`${file} did not start`);
    const headers = {
      accept: 'application/json',
      'content-type': 'application/json',
      'ce-specversion': '1.0',
      'ce-id': 'bench',
      'ce-source': 'bench',
      'ce-type': 'dev.zeroloop.reconcile',
    };
    const posted = request({ host: '127.0.0.1', port: JSON.parse(line).port, method: 'POST', headers, agent: false });
    const [response] = await once(posted.end(JSON.stringify(data)), 'response');
    const body = await text(response);
    const ms = performance.now() - began;
    if (response.statusCode !== 200 || JSON.parse(body).writes?.length > 0) {
      throw new Error(`${file} did not find its object converged: ${response.statusCode} ${body}`);
    }
    return { ms, cpuMs: cpuMsOf(child.pid), mib: mibOf(child.pid) };
  } finally {
    child.kill('SIGKILL');
    await exited;
  }
}

function cpuMsOf(pid: number | undefined): number {
  if (!existsSync(`/proc/${pid}/schedstat`)) return Number.NaN;
  const nanoseconds = (task: string) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8'), 10);
  const own = readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanoseconds(task), 0) / 1e6;
  // Linux gives the children's user and system time only in ticks of 10 ms.
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '').split(' ').slice(13);
  return own + 10 * (Number(user) + Number(system));
}

function mibOf(pid: number | undefined): number {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })) / 1024;
}
