import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findPrograms, makeTempFolder } from '../../../cli/cluster/index.ts';

/** With an older etcd, the API server answers no consistent list from its cache. */
const LEAST_ETCD = '3.5.13';

/**
 * The tests' control plane has no watch cache, so a list by label decodes every object of its kind. Production has
 * one. Turns it on for each cluster that this process starts from now on, and says what they will run.
 */
export async function turnOnWatchCache(): Promise<string> {
  const programs = await findPrograms(['etcd', 'kube-apiserver']);
  const versionOf = (program: string): string =>
    /\d+\.\d+\.\d+/.exec(execFileSync(program, ['--version'], { encoding: 'utf8' }))?.[0] ?? '';
  const etcd = versionOf(programs.etcd);
  const versions = `Kubernetes ${versionOf(programs['kube-apiserver'])}, etcd ${etcd}`;
  if (etcd.localeCompare(LEAST_ETCD, 'en', { numeric: true }) < 0) {
    return `${versions}, no watch cache. It needs etcd ${LEAST_ETCD} or later, and "crowd" is many times slower without it`;
  }

  const { path } = makeTempFolder();
  symlinkSync(programs.etcd, join(path, 'etcd'));
  symlinkSync(programs['kube-apiserver'], join(path, 'kube-apiserver.real'));
  writeFileSync(join(path, 'kube-apiserver'), '#!/bin/sh\nexec "$0.real" "$@" --watch-cache=true\n', { mode: 0o700 });
  // The other programs are still found where they were.
  process.env.PATH = [process.env.KUBEBUILDER_ASSETS, process.env.PATH].filter(Boolean).join(':');
  process.env.KUBEBUILDER_ASSETS = path;
  return `${versions}, watch cache on`;
}
