import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export type Program = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kubectl' | 'cue';
export const CLUSTER_PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'] as const;

export async function findPrograms<P extends Program>(names: readonly P[]): Promise<Record<P, string>> {
  const folders = [process.env.KUBEBUILDER_ASSETS, ...(process.env.PATH ?? '').split(delimiter)];
  const found = {} as Record<P, string>;
  for (const name of names) {
    const path = folders.flatMap((folder) => (folder ? [resolve(folder, name)] : [])).find(isExecutable);
    if (!path) throw new Error(`${name} is neither in KUBEBUILDER_ASSETS nor on PATH`);
    found[name] = path;
  }
  return found;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
