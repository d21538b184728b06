/** The message says what is wrong with the expression, in words for its author. */
export class InvalidCron extends Error {}

export type FieldName = 'minute' | 'hour' | 'day' | 'month' | 'weekday';

export interface Field {
  /** Ascending and distinct. Empty for a field that holds only commas. */
  values: number[];
  /** Some item is `*` or `?` with no step but 1. This, not `values`, decides how day and weekday combine. */
  isWildcard: boolean;
}

const BOUNDS: Record<FieldName, { min: number; max: number; names?: string[] }> = {
  minute: { min: 0, max: 59 },
  hour: { min: 0, max: 23 },
  day: { min: 1, max: 31 },
  month: { min: 1, max: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  weekday: { min: 0, max: 6, names: 'sun mon tue wed thu fri sat'.split(' ') },
};
const NUMBER = /^\+?\d+$/;

/** A comma list of `*`, `?`, `a` or `a-b`, each with an optional `/step`. */
export function parseField(text: string, name: FieldName): Field {
  const values = new Set<number>();
  let isWildcard = false;
  for (const item of text.split(',').filter(Boolean)) {
    const { first, last, step, isStar } = parseItem(item, name);
    for (let value = first; value <= last; value += step) values.add(value);
    isWildcard ||= isStar && step === 1;
  }
  return { values: [...values].sort((a, b) => a - b), isWildcard };
}

/** The values that one cron field selects, ascending. Throws `InvalidCron`. */
export function parseCronField(text: string, name: FieldName): number[] {
  return parseField(text, name).values;
}

function parseItem(item: string, name: FieldName): { first: number; last: number; step: number; isStar: boolean } {
  const { min, max, names = [] } = BOUNDS[name];
  const invalid = (why: string): InvalidCron => new InvalidCron(`${name} ${quote(item)} ${why}`);
  const toValue = (word: string): number => {
    const value = NUMBER.test(word) ? Number(word) : names.indexOf(word.toLowerCase()) + min;
    if (value >= min && value <= max) return value;
    throw invalid(`must be within ${min}-${max}${names.length > 0 ? ` or ${names[0]}-${names.at(-1)}` : ''}`);
  };

  const [range = '', stepText, extraStep] = item.split('/');
  if (extraStep !== undefined) throw invalid('has more than one step');
  const step = Number(stepText ?? 1);
  if (!NUMBER.test(stepText ?? '1') || step < 1) throw invalid('needs a whole step of at least 1');

  const [from = '', to, extraEnd] = range.split('-');
  if (from === '*' || from === '?') return { first: min, last: max, step, isStar: true };
  if (extraEnd !== undefined) throw invalid('has more than one hyphen');
  const first = toValue(from);
  const last = to !== undefined ? toValue(to) : stepText !== undefined ? max : first;
  if (last < first) throw invalid('runs backwards; ranges do not wrap, so write two');
  return { first, last, step, isStar: false };
}

/** The user's text for a message, kept short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}...` : text);
}
