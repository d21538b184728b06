import { createHash } from 'node:crypto';
import { isRecord } from 'zeroloop';

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

/** The Go controller's hash of a manifest as the hub returns it, before any cleaning. */
export function specHash(manifest: object): string {
  const hashed = Object.entries(manifest).filter(([key]) => key !== 'metadata' && key !== 'status');
  const text = objectText(hashed).replace(ESCAPED_BY_GO, unicodeEscape);
  return createHash('sha256').update(text).digest('hex');
}

function textOf(value: unknown): string {
  // Go holds what does not fit an int64 as a double.
  if (typeof value === 'bigint') return String(BigInt.asIntN(64, value) === value ? value : Number(value));
  if (Array.isArray(value)) return `[${value.map(textOf).join(',')}]`;
  return isRecord(value) ? objectText(Object.entries(value)) : JSON.stringify(value);
}

/** Written directly, since an object would move keys that look like integers to the front. */
function objectText(entries: [string, unknown][]): string {
  const members = entries
    .map(([key, value]) => ({ bytes: Buffer.from(key), text: `${JSON.stringify(key)}:${textOf(value)}` }))
    .sort((a, b) => Buffer.compare(a.bytes, b.bytes));
  return `{${members.map(({ text }) => text).join(',')}}`;
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
