import { CLEANERS } from './kinds.ts';
import { cleanMetadata } from './metadata.ts';
import { copyWithoutNulls } from './nulls.ts';
import { originOf } from './origin.ts';
import { treeAt } from './tree.ts';

/**
 * A deep copy of the manifest as its author wrote it: without what a server or controller added to an exported object,
 * and with a Secret's `stringData` folded into `data`. Never throws: what is malformed is left for the server to refuse.
 */
export function cleanManifest(manifest: object): Record<string, unknown> {
  const { apiVersion, kind } = treeAt(manifest);
  const group = typeof apiVersion === 'string' ? apiVersion.replace(/\/?[^/]*$/, '') : '';
  const object = copyWithoutNulls(treeAt(manifest), group);
  const origin = originOf(object);
  if (typeof kind === 'string') CLEANERS.get(`${group}/${kind}`)?.(object, origin);
  cleanMetadata(treeAt(object, 'metadata'), origin);
  if (origin.isAutoscaled) delete treeAt(object, 'spec').replicas;
  delete object.status;
  return object;
}
