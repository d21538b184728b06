import { randomUUID } from 'node:crypto';

// JSON.parse rounds integers beyond 2^53, and before Node 22 gives no way to see their digits. Objects that hold one
// are rare, so they take a slower path, on which the integer travels as a marked string.
const MAY_HOLD_LONG_INTEGER = /[:,[]\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** As `JSON.parse`, but an integer that a number cannot hold becomes a `bigint`. */
export function parseJson(text: string): unknown {
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return JSON.parse(text);
  const mark = randomUUID();
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(marked, (_key, value) =>
    typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** As `JSON.stringify`, but a `bigint` is written with every digit. */
export function stringifyJson(value: unknown): string {
  let mark: string | undefined;
  const text = JSON.stringify(value, (_key, inner) => {
    if (typeof inner !== 'bigint') return inner;
    mark ??= randomUUID();
    return `${mark}${inner}`;
  });
  return mark ? text.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1') : text;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Equality as JSON: key order and `undefined` fields do not count. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, i) => isSameJson(item, b[i]));
  if (!isRecord(a) || !isRecord(b)) return a === b;
  return Object.keys({ ...a, ...b }).every((key) => isSameJson(ownField(a, key), ownField(b, key)));
}

/** Whether a JSON merge patch (RFC 7396) would change `target`. An empty map counts as absent, as in Kubernetes. */
export function wouldChange(target: unknown, patch: unknown): boolean {
  if (patch === undefined) return false;
  if (patch === null) return target !== undefined;
  if (!isRecord(patch)) return !isSameJson(target, patch);
  const fields = target ?? {};
  if (!isRecord(fields)) return true;
  return Object.entries(patch).some(([key, value]) => wouldChange(ownField(fields, key), value));
}

/** A label may be called `constructor`. */
function ownField(record: Record<string, unknown>, key: string): unknown {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
