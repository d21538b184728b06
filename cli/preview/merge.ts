// JSON merge patches (RFC 7396).
import { isRecord, isSameJson } from '../../shared/api/json.ts';

type Fields = Record<string, unknown>;

export function merged<T extends object>(target: T, patch: object): T {
  const fields = new Map(Object.entries(target));
  for (const [key, value] of Object.entries(patch)) {
    const old = fields.get(key);
    if (value === null) fields.delete(key);
    else if (isRecord(value)) fields.set(key, merged(isRecord(old) ? old : {}, value));
    else if (value !== undefined) fields.set(key, value);
  }
  return Object.fromEntries(fields) as T;
}

/** The patch that leads from one to the other. With `whole`, it also repeats what stays the same. */
export function patchBetween(from: object, to: object, { whole = false } = {}): Fields {
  const [before, after] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
  const patch = new Map<string, unknown>();
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const [old, value] = [before.get(key), after.get(key)];
    if (!whole && isSameJson(old, value)) continue;
    patch.set(key, isRecord(old) && isRecord(value) ? patchBetween(old, value, { whole }) : (value ?? null));
  }
  return Object.fromEntries(patch);
}
