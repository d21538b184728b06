import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { findPrograms, makeTempFolder } from '../../cli/cluster/index.ts';
import { parseYaml } from '../../cli/cluster/requests.ts';

export const KNATIVE = fileURLToPath(new URL('../../knative', import.meta.url));

/** A user's kustomization, for the length of one test. Its resources and components are relative to knative/. */
export function overlay({ resources = ['.'], components = [], ...rest }) {
  const { path, remove } = makeTempFolder();
  onTestFinished(remove);
  const locate = (folder) => relative(path, join(KNATIVE, folder));
  const kustomization = { resources: resources.map(locate), components: components.map(locate), ...rest };
  writeFileSync(join(path, 'kustomization.yaml'), JSON.stringify(kustomization));
  return path;
}

export async function kustomize(folder) {
  const { kubectl } = await findPrograms(['kubectl']);
  return parseYaml((await promisify(execFile)(kubectl, ['kustomize', folder])).stdout);
}

export const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
