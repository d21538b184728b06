import { createHash } from 'node:crypto';
import { isRecord } from 'zeroloop';

/** The same for equal JSON, whatever the order of its fields. */
export function canonicalText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalText).join(',')}]`;
  if (!isRecord(value)) return typeof value === 'bigint' ? String(value) : JSON.stringify(value ?? null);
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${canonicalText(value[name])}`)}}`;
}

/** Stored in labels and names: a change to this rewrites every deployed object. */
export function hashOf(value: unknown, length = 16): string {
  return createHash('sha256').update(canonicalText(value)).digest('hex').slice(0, length);
}
