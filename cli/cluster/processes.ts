import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Readable } from 'node:stream';

const KEPT_OUTPUT = 65_536;
const TAIL_LINES = 15;
const GRACE_MS = 30_000;

export interface Child {
  pid: number | undefined;
  stdout: Readable;
  /** The exit code, or `null` after a signal or a failure to start. Settles once all output has been read. */
  exited: Promise<number | null>;
  isRunning(): boolean;
  /** The last lines that it wrote. */
  tail(): string;
  /** Searches much more of its recent output than `tail` shows. */
  hasSaid(pattern: RegExp): boolean;
  /** Says how it ended, with its last lines. */
  failure(): Error;
  /** Sends the signal and waits for the exit. A process that ignores it is killed in the end. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

export interface TempFolder {
  path: string;
  remove(): Promise<void>;
}

/** Starts a program that cannot outlive this process. It has its own group, so Ctrl-C leaves the order of stopping to us. */
export function startChild(
  program: string,
  args: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Child {
  const child: ChildProcessByStdio<null, Readable, Readable> = spawn(program, args, {
    ...options,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  let ending: string | undefined;
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-KEPT_OUTPUT);
    });
  }
  if (child.pid) child.once('exit', whenOrphaned('kill -s KILL -- "-$1"', String(child.pid)));
  const exited = new Promise<number | null>((resolve) => {
    child.on('error', (error) => {
      ending ??= `could not be started: ${error.message}`;
      resolve(null);
    });
    child.once('close', (code, signal) => {
      ending ??= signal ? `was ended by ${signal}` : `exited with code ${code}`;
      resolve(code);
    });
  });
  const tail = (): string => output.trimEnd().split('\n').slice(-TAIL_LINES).join('\n');
  return {
    pid: child.pid,
    stdout: child.stdout,
    exited,
    isRunning: () => ending === undefined,
    tail,
    hasSaid: (pattern) => pattern.test(output),
    failure: () => new Error(`${basename(program)} ${ending ?? 'is not ready'}\n${tail()}`.trimEnd()),
    async stop(signal = 'SIGTERM'): Promise<number | null> {
      child.kill(signal);
      const timer = setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
      return exited.finally(() => clearTimeout(timer));
    },
  };
}

/** A folder that only this user can read, and that does not outlive this process. */
export function makeTempFolder(parent: string = tmpdir()): TempFolder {
  const path = mkdtempSync(join(parent, 'zeroloop-'));
  // The second try removes what a dying process wrote during the first.
  const cancel = whenOrphaned('rm -rf -- "$1"; sleep 1; rm -rf -- "$1"', path);
  return {
    path,
    async remove(): Promise<void> {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      cancel();
    },
  };
}

/**
 * Runs a shell script if this process ends before the returned function is called. The shell waits on a pipe that the
 * kernel closes for us, so this also covers SIGKILL, and leaves signal handlers to the application.
 */
function whenOrphaned(script: string, argument: string): () => void {
  const guard = spawn('/bin/sh', ['-c', `read -r _ || { ${script}; }`, 'zeroloop-guard', argument], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  guard.unref();
  (guard.stdin as Socket).unref();
  // A guard that is already gone needs no cancelling.
  guard.stdin.on('error', () => {});
  return () => void guard.stdin.end('\n');
}
