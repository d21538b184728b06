import { accessSync, constants, statSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { messageOf } from '../../shared/api/errors.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { makeTempFolder } from './processes.ts';
import { type Program, type Release, releasesFor } from './releases.ts';

export const CLUSTER_PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'] as const;

const HEARTBEAT_MS = 10_000;

export interface FindOptions {
  env?: NodeJS.ProcessEnv;
  /** Told of an install's progress. Default: standard error. */
  report?: (line: string) => void;
  /** Default: conda-forge, then the makers' downloads. */
  releases?: Release[];
}

/** The path of each program: in `KUBEBUILDER_ASSETS`, on `PATH` or in the user's cache, where a missing one is installed. */
export async function findPrograms<P extends Program>(
  names: readonly P[],
  { env = process.env, report = (line) => console.error(line), releases = defaultReleases(env) }: FindOptions = {},
): Promise<Record<P, string>> {
  const cache = join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'zeroloop');
  const folders = [env.KUBEBUILDER_ASSETS, ...pathOf(env), ...releases.map(({ name }) => join(cache, name, 'bin'))];
  const found = {} as Record<P, string>;
  for (const name of names) {
    found[name] = locate(name, folders) ?? (await installFirst(name, releases, cache, report));
  }
  return found;
}

/** The settings that tell a function where the programs are that it declares a need for. */
export async function programSettings({ settings = [] }: FunctionDefinition): Promise<Record<string, string>> {
  if (!settings.some(({ variable }) => variable === 'ZEROLOOP_CUE')) return {};
  return { ZEROLOOP_CUE: process.env.ZEROLOOP_CUE || (await findPrograms(['cue'])).cue };
}

function defaultReleases(env: NodeJS.ProcessEnv): Release[] {
  const conda = ['micromamba', 'mamba', 'conda'].map((name) => locate(name, pathOf(env))).find(Boolean);
  // Shell set-up often makes these a function, and names the program only in a variable.
  return releasesFor(conda ?? (env.MAMBA_EXE || env.CONDA_EXE), process.platform, process.arch);
}

async function installFirst(
  program: Program,
  releases: Release[],
  cache: string,
  report: (line: string) => void,
): Promise<string> {
  const failures: string[] = [];
  for (const release of releases.filter(({ programs }) => programs.includes(program))) {
    try {
      await install(release, cache, report);
      return join(cache, release.name, 'bin', program);
    } catch (error) {
      report(`Could not install ${release.name}`);
      failures.push(`${release.name}: ${messageOf(error)}`);
    }
  }
  const mend = 'Put it on PATH or in the folder KUBEBUILDER_ASSETS, or install micromamba and try again.';
  throw new Error([`${program} is missing and could not be installed. ${mend}`, ...failures].join('\n'));
}

/** Builds the folder aside and renames it into place: it is whole or absent, and two processes need no lock. */
async function install(release: Release, cache: string, report: (line: string) => void): Promise<void> {
  const target = join(cache, release.name);
  const isWhole = (folder: string): boolean => release.programs.every((name) => locate(name, [join(folder, 'bin')]));
  report(`Installing ${release.programs.join(', ')} into ${target} (first run only)`);
  await mkdir(cache, { recursive: true });
  const scratch = makeTempFolder(cache);
  const began = Date.now();
  const seconds = (): number => Math.round((Date.now() - began) / 1000);
  const heartbeat = setInterval(() => report(`Still installing ${release.name} (${seconds()} s)`), HEARTBEAT_MS);
  try {
    const draft = join(scratch.path, 'draft');
    await release.install(draft, scratch.path, report);
    if (!isWhole(draft)) throw new Error(`it lacks one of ${release.programs.join(', ')}`);
    await rename(draft, target).catch(() => {
      if (!isWhole(target)) throw new Error(`${target} is in the way and incomplete; delete it`);
    });
    report(`Installed ${release.name} in ${seconds()} s`);
  } finally {
    clearInterval(heartbeat);
    await scratch.remove();
  }
}

function pathOf(env: NodeJS.ProcessEnv): string[] {
  return env.PATH?.split(delimiter) ?? [];
}

function locate(name: string, folders: (string | undefined)[]): string | undefined {
  return folders.flatMap((folder) => (folder ? [resolve(folder, name)] : [])).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
