import { createInterface } from 'node:readline';
import { startChild } from '../cluster/index.ts';
import type { Instance } from './activator.ts';

export interface Launched extends Instance {
  /** Gives the exit code. Default: SIGTERM. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/**
 * Runs a bundle on a free port of loopback, and reports each line that it prints. `args` are Node's: its flags, the
 * bundle, and the bundle's own. Rejects with the bundle's own words if it exits before it listens.
 */
export function launchBundle(
  args: string[],
  env: Record<string, string | undefined>,
  onLine: (line: string) => void,
): Promise<Launched> {
  // Little is inherited: a developer's own settings must not reach the function, and NODE_EXTRA_CA_CERTS slows its start.
  const { PATH, TMPDIR, TZ, NODE_V8_COVERAGE } = process.env;
  const child = startChild(process.execPath, args, {
    env: { PATH, TMPDIR, TZ, NODE_V8_COVERAGE, HOST: '127.0.0.1', PORT: '0', ...env },
  });
  const ended = child.exited.then(() => child.failure().message);
  return new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).on('line', (line) => {
      onLine(line);
      const port = portIn(line);
      if (port) resolve({ url: `http://127.0.0.1:${port}`, ended, stop: child.stop });
    });
    void ended.then((how) => reject(new Error(how)));
  });
}

/** If this is the line with which a bundle says that it listens. */
export function portIn(line: string): string | undefined {
  return /"message":"listening".*"port":(\d+)/.exec(line)?.[1];
}
