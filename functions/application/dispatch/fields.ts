// The fields that a policy names by their paths.
import { isRecord } from 'zeroloop';
import type { Manifest } from '../model.ts';
import type { FieldPath } from '../policies/treatment.ts';

/** The server stores a Secret's `stringData` as `data`. */
export function asStored({ apiVersion, kind }: Manifest, paths: FieldPath[] = []): FieldPath[] {
  if (apiVersion !== 'v1' || kind !== 'Secret') return paths;
  return paths.map((path) => (path[0] === 'stringData' ? path.with(0, 'data') : path));
}

export function valueAt(value: unknown, path: FieldPath): unknown {
  return path.reduce(childOf, value);
}

/** `target` with what `source` has at `path`. If that is nothing, the field goes only when `copiesAbsence`. */
export function withFieldOf(target: unknown, source: unknown, path: FieldPath, copiesAbsence: boolean): unknown {
  const [step, ...rest] = path;
  if (step === undefined) return source === undefined && !copiesAbsence ? target : source;
  const own = childOf(target, step);
  if (Array.isArray(target) || Array.isArray(source)) {
    // An element that has moved must not take the values of the one that had its place.
    const name = childOf(own, 'name');
    const twin = name && Array.isArray(source) ? twinOf(name, source, step) : childOf(source, step);
    if (!Array.isArray(target) || own === undefined || twin === undefined) return target;
    return target.with(Number(step), withFieldOf(own, twin, rest, copiesAbsence));
  }
  const value = withFieldOf(own, childOf(source, step), rest, copiesAbsence);
  return value === own ? target : { ...(isRecord(target) && target), [step]: value };
}

function twinOf(name: unknown, list: unknown[], step: string): unknown {
  return [childOf(list, step), ...list].find((element) => childOf(element, 'name') === name);
}

function childOf(value: unknown, step: string): unknown {
  if (Array.isArray(value)) return /^\d+$/.test(step) ? value[Number(step)] : undefined;
  return isRecord(value) && Object.hasOwn(value, step) ? value[step] : undefined;
}
