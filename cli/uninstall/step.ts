import type { Api } from '../../shared/api/api.ts';
import { type Kind, type KubeObject, type ObjectRef, refTo } from '../../shared/api/kind.ts';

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
