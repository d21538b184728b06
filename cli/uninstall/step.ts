import type { Api } from '../../shared/api/api.ts';
import { type Kind, type KubeObject, type ObjectRef, refTo } from '../../shared/api/kind.ts';
import { type Home, listIfServed } from '../kit/index.ts';

export interface Step {
  action: 'record' | 'delete' | 'wait' | 'change' | 'release' | 'keep';
  object: ObjectRef;
  detail?: string;
  /** Absent where nothing is done. */
  run?(): Promise<unknown>;
}

export function deletion(api: Api, kind: Kind, object: KubeObject): Step {
  return { action: 'delete', object: refTo(kind, object.metadata), run: () => api.delete(kind, object) };
}

export async function* deleting(
  home: Home,
  kind: Kind,
  labels: Record<string, string>,
  isOurs: (object: KubeObject) => boolean = () => true,
): AsyncIterable<Step> {
  for (const object of await listIfServed(home, kind, labels)) {
    if (isOurs(object) && !object.metadata.deletionTimestamp) yield deletion(home.api, kind, object);
  }
}
