import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { inject } from 'vitest';
import { slimKubeConfig } from '../../cli/build/slim-kubeconfig.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Ran {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env?: Record<string, string | undefined>;
  /** A user's project. The command then runs from its sources, which takes longer. */
  cwd?: string;
  input?: string | Buffer;
}

const folder = mkdtempSync(join(inject('bundles'), 'cli-'));
// So that the packages left out of a bundle are found.
symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
const bundles = new Map<string, Promise<string>>();

/** Runs the command in a process of its own, which sees no kubeconfig and no setting but those it is given. */
export async function zeroloop(args: string[], options: RunOptions = {}): Promise<Ran> {
  if (options.cwd) return run(join(ROOT, 'cli/zeroloop'), args, options);
  const name = /^[a-z]+$/.exec(args[0] ?? '')?.[0] ?? 'none';
  if (!bundles.has(name)) bundles.set(name, bundle(name));
  return run(process.execPath, [String(await bundles.get(name)), ...args], options);
}

export function run(program: string, args: string[], { env, cwd = folder, input }: RunOptions = {}): Promise<Ran> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ZEROLOOP_|K_|KUBERNETES_|OTEL_)/.test(name));
  const child = spawn(program, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), KUBECONFIG: join(folder, 'no-kubeconfig'), ...env },
    timeout: 110_000,
  });
  const ran = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      ran[stream] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  return new Promise((resolve, reject) => child.on('error', reject).on('close', (code) => resolve({ code, ...ran })));
}

/** The command with that one subcommand, which starts several times faster than its sources do. */
async function bundle(name: string): Promise<string> {
  const asInSources: Plugin = {
    name: 'as-in-sources',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\.\/commands\// }, ({ path, resolveDir }) =>
        basename(path, '.ts') === name ? undefined : { path: join(resolveDir, path), external: true },
      );
      onLoad({ filter: /\.ts$/ }, ({ path }) => ({
        loader: 'ts',
        contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))),
      }));
    },
  };
  const outfile = join(folder, `${name}.mjs`);
  await build({
    entryPoints: [join(ROOT, 'cli/main.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: ['esbuild', 'tsx'],
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
    plugins: [slimKubeConfig, asInSources],
    logLevel: 'error',
  });
  return outfile;
}
