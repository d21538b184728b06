const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;
const LONGEST_MS = 2 ** 63 / 1e6;

/** Milliseconds in a duration as Go writes it, such as `90s` or `-1.5h30m`; `undefined` if it is none. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  let total = 0;
  let length = 0;
  for (const [part, amount, unit] of unsigned.matchAll(PART)) {
    total += Number(amount) * (UNIT_MS[unit ?? ''] ?? Number.NaN);
    length += part.length;
  }
  if (length === 0 || length < unsigned.length || total > LONGEST_MS) return undefined;
  return text.startsWith('-') ? -total : total;
}
