import { createInterface } from 'node:readline';
import { startChild } from '../cluster/index.ts';
import type { Instance } from './activator.ts';

/** Runs a bundle on a free port of loopback. Rejects with the bundle's own words if it exits before it listens. */
export function launchBundle(
  bundle: string,
  env: Record<string, string>,
  onLine: (line: string) => void,
): Promise<Instance> {
  const { PATH, TMPDIR } = process.env;
  const child = startChild(process.execPath, [bundle], { env: { PATH, TMPDIR, ...env, HOST: '127.0.0.1', PORT: '0' } });
  const ended = child.exited.then(() => child.failure().message);
  return new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).on('line', (line) => {
      const port = /"message":"listening".*"port":(\d+)/.exec(line)?.[1];
      if (port) resolve({ url: `http://127.0.0.1:${port}`, ended, stop: () => child.stop() });
      else onLine(line);
    });
    void ended.then((how) => reject(new Error(how)));
  });
}
