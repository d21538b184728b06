import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createApi } from '../../shared/api/client.ts';
import { httpCluster } from '../../shared/api/cluster.ts';
import { ApiError, messageOf } from '../../shared/api/errors.ts';
import { defineKind, isSameKind, type KubeObject, refTo } from '../../shared/api/kind.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import type { ControlPlane } from '../cluster/index.ts';
import { parseManifests } from '../cluster/requests.ts';
import type { FunctionSource } from '../functions.ts';
import type { Subject } from './converge.ts';

/** Applies `examples/<function>/*.yaml` in the order of their names. Returns the objects that a function reconciles. */
export async function applyExamples(plane: ControlPlane, functions: FunctionSource[]): Promise<Subject[]> {
  const definitions = functions.map(({ definition }) => definition);
  const folders = functions.map(({ entry }) => join(entry, '../../../examples', basename(dirname(entry))));
  const objects: KubeObject[] = [];
  for (const file of folders.flatMap(yamlFilesIn)) {
    try {
      for (const manifest of parseManifests(readFileSync(file, 'utf8'))) {
        for (const object of await plane.apply(manifest)) {
          if ('status' in manifest && manifest.status) await applyStatus(plane, definitions, object, manifest.status);
          objects.push(object);
        }
      }
    } catch (error) {
      throw new Error(`cannot apply ${file}: ${messageOf(error)}`);
    }
  }
  return definitions.flatMap(({ name, for: kind }) =>
    objects
      .filter((object) => isSameKind(kind, object))
      .map(({ metadata }) => ({ function: name, object: refTo(kind, metadata) })),
  );
}

/** Where status is a subresource, applying the object leaves it out. */
async function applyStatus(
  plane: ControlPlane,
  definitions: FunctionDefinition[],
  object: KubeObject,
  status: object,
): Promise<void> {
  const names = definitions
    .flatMap(({ for: kind, watches = [], permissions = [] }) => [{ kind }, ...watches, ...permissions])
    .find(({ kind }) => isSameKind(kind, object))?.kind;
  if (!names) throw new Error(`a ${object.kind} is given a status, but no function declares that kind`);
  const kind = defineKind(names).unchecked;
  const api = createApi({ cluster: httpCluster(plane.connection) });
  for (let read: KubeObject | undefined = object; read; read = await api.get(kind, object.metadata)) {
    try {
      await api.patchStatus(kind, read, status);
      return;
    } catch (error) {
      // The functions are already at work on it.
      if (!(error instanceof ApiError && error.isConflict)) throw error;
    }
  }
}

function yamlFilesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => /\.ya?ml$/.test(name)) : [];
  return names.sort().map((name) => join(folder, name));
}
