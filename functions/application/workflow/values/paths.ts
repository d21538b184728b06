import { isRecord } from 'zeroloop';
import type { Path } from '../../cue/index.ts';
import { ApplicationError } from '../../model.ts';

export function valueAt(root: unknown, names: string[]): unknown {
  return names.reduce((value, name) => {
    if (Array.isArray(value)) return /^\d+$/.test(name) ? value[Number(name)] : undefined;
    return isRecord(value) && Object.hasOwn(value, name) ? value[name] : undefined;
  }, root);
}

/** A copy of `root` with `value` at `path`. What is missing on the way is made, but a list grows only at its end. */
export function withValueAt<T>(root: T, path: Path, value: unknown, label: string): T {
  function set(old: unknown, [first, ...rest]: Path): unknown {
    if (first === undefined) return value;
    const holder = old ?? (typeof first === 'number' ? [] : {});
    if (typeof first === 'string' && isRecord(holder))
      return { ...holder, [first]: set(valueAt(holder, [first]), rest) };
    if (typeof first === 'number' && Array.isArray(holder) && first <= holder.length) {
      return holder.toSpliced(first, 1, set(holder[first], rest));
    }
    throw new ApplicationError(`${label}: there is no place for ${JSON.stringify(first)}`);
  }
  return set(root, path) as T;
}
