import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

const OUTPUT_MIB = 8;
const KEPT_ERROR_BYTES = 256 * 1024;
/** What Go's runtime maps before it has any heap. */
const RUNTIME_MIB = 80;
/** Node cannot limit a child, so a shell does. The script is constant, and what users wrote goes only to stdin. */
const LIMITED = `ulimit -c 0 && ulimit -t "$1" && { ulimit -d "$2" || [ "$3" = darwin ]; } || exit 125; shift 3; exec "$@"`;

export interface RunOptions {
  program: string;
  cpuSeconds: number;
  memoryMib: number;
  concurrency: number;
  deadline: Date;
}

export type Run =
  { type: 'exported'; text: string } | { type: 'failed'; errors: string } | { type: 'stopped'; why: string };

let running = 0;
const waiting: (() => void)[] = [];

/** Exports a program, with no access to anything else. Rejects only when the program is not at fault. */
export async function runCue(source: string, options: RunOptions): Promise<Run> {
  if (running < options.concurrency) running++;
  else await new Promise<void>((turn) => waiting.push(turn));
  try {
    return await spawnCue(source, options);
  } finally {
    const next = waiting.shift();
    if (next) next();
    else running--;
  }
}

async function spawnCue(source: string, { program, cpuSeconds, memoryMib, deadline }: RunOptions): Promise<Run> {
  const { spawn } = await import('node:child_process');
  const late = (): Error => new Error('the deadline came before cue had finished');
  if (Date.now() >= deadline.getTime()) throw late();
  const limits = [String(cpuSeconds), String(memoryMib * 1024), process.platform];
  const command = [locate(program), 'export', '--out', 'cue', '-'];
  const child = spawn('/bin/sh', ['-c', LIMITED, 'sh', ...limits, ...command], {
    // With no cue.mod at or above this folder, cue reads neither modules nor embedded files.
    cwd: existsSync('/var/empty') ? '/var/empty' : '/',
    env: {
      CUE_REGISTRY: 'none',
      CUE_CACHE_DIR: '/dev/null/cache',
      CUE_CONFIG_DIR: '/dev/null/config',
      // Each thread's stack counts as data, and garbage should be collected before the limit is met.
      GOMAXPROCS: '1',
      GOGC: '400',
      GOMEMLIMIT: `${memoryMib - RUNTIME_MIB}MiB`,
    },
  });
  const kill = (): void => void child.kill('SIGKILL');
  const timer = setTimeout(kill, deadline.getTime() - Date.now() + 1);
  const output = collect(child.stdout, OUTPUT_MIB * 2 ** 20, kill);
  const errors = collect(child.stderr, KEPT_ERROR_BYTES);
  // It may end before it has read everything; how it ended then tells why.
  child.stdin?.on('error', () => {}).end(source);
  const [code, signal] = await new Promise<[number | null, string | null]>((ended, failed) => {
    child.on('error', failed).on('close', (...how) => ended(how));
  }).finally(() => clearTimeout(timer));

  if (output.isFull()) return { type: 'stopped', why: `it produced more than ${OUTPUT_MIB} MiB` };
  if (code === 0) return { type: 'exported', text: output.text() };
  if (code === 1) return { type: 'failed', errors: errors.text() };
  if (Date.now() >= deadline.getTime()) throw late();
  if (signal === 'SIGKILL' || signal === 'SIGXCPU') {
    return { type: 'stopped', why: `it used more than ${cpuSeconds} s of processor time` };
  }
  if (/out of memory|cannot allocate memory|stack overflow/.test(errors.text())) {
    return { type: 'stopped', why: `it needed more than ${memoryMib} MiB of memory` };
  }
  if (code === 2 || signal === 'SIGSEGV') return { type: 'stopped', why: 'it made cue crash' };
  throw new Error(`cue could not be run (${signal ?? `exit code ${code}`}); check ZEROLOOP_CUE`);
}

function locate(program: string): string {
  const folders = program.includes('/') ? ['.'] : (process.env.PATH?.split(delimiter) ?? []);
  const found = folders.map((folder) => resolve(folder, program)).find((path) => existsSync(path));
  if (!found)
    throw new Error(`the program "${program}" was not found; install cue 0.16.1 or set ZEROLOOP_CUE to its path`);
  return found;
}

function collect(
  stream: NodeJS.ReadableStream | null,
  limit: number,
  onFull?: () => void,
): { text(): string; isFull(): boolean } {
  const chunks: Buffer[] = [];
  let size = 0;
  stream?.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
    else onFull?.();
  });
  return { text: () => Buffer.concat(chunks).toString(), isFull: () => size > limit };
}
