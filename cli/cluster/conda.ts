import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { startChild } from './processes.ts';

/** `conda` is the path of micromamba, mamba or conda, which take the same arguments. */
export async function installFromConda(
  conda: string,
  packages: string[],
  programs: string[],
  folder: string,
  scratch: string,
): Promise<void> {
  const args = ['create', '--yes', '--prefix', folder, '--override-channels', '--channel', 'conda-forge', ...packages];
  // A package cache of its own, so that two installs at once share nothing and neither leaves a gigabyte behind.
  const env = { ...process.env, CONDA_PKGS_DIRS: join(scratch, 'packages'), CONDA_REGISTER_ENVS: 'false' };
  const child = startChild(conda, args, { env });
  if ((await child.exited) !== 0) throw child.failure();
  const unused = (await readdir(join(folder, 'bin'))).filter((name) => !programs.includes(name));
  await Promise.all(unused.map((name) => rm(join(folder, 'bin', name), { recursive: true })));
}
