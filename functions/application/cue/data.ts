import { isRecord } from 'zeroloop';

/** One line of CUE that means this JSON and nothing more: every label is quoted and every backslash escaped. */
export function toCue(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'string') {
    // cue takes neither half a surrogate pair nor a bare byte-order mark.
    return JSON.stringify(value.replace(/\p{Surrogate}/gu, '\ufffd')).replaceAll('\ufeff', '\\ufeff');
  }
  if (Array.isArray(value)) return `[${value.map(toCue).join(',')}]`;
  if (!isRecord(value)) return JSON.stringify(value ?? null);
  const fields = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{${fields.map(([key, inner]) => `${toCue(key)}:${toCue(inner)}`).join(',')}}`;
}

/** Only what lies on or under the paths. Whole, `context.components` would make a pass quadratic in their number. */
export function pruned(value: unknown, paths: string[][]): unknown {
  if (!isRecord(value) || paths.some((path) => path.length === 0)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => {
      const below = paths.filter(([first]) => first === key).map((path) => path.slice(1));
      return below.length > 0 ? [[key, pruned(inner, below)]] : [];
    }),
  );
}
