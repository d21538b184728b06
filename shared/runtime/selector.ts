import { isLabelKey, isLabelValue } from '../api/names.ts';

export type Selector = (labels: Record<string, string> | undefined) => boolean;

const TERM =
  /^(?:!\s*(?<absent>\S+)|(?<key>[^\s=!]+)(?:\s*(?<sign>==?|!=)\s*(?<value>\S*)|\s+(?<set>in|notin)\s*\((?<values>[^()]*)\))?)$/;

/** A label selector as kubectl's `-l` takes it, less `<` and `>`. Throws, naming the term that is wrong. */
export function parseSelector(text: string): Selector {
  const terms = text.split(/,(?![^(]*\))/).map((term) => parseTerm(term.trim()));
  return (labels) => terms.every((term) => term(labels));
}

function parseTerm(term: string): Selector {
  const { absent, key = absent ?? '', sign, value, set, values = value } = TERM.exec(term)?.groups ?? {};
  const allowed = values?.split(',').map((item) => item.trim());
  if (!isLabelKey(key) || allowed?.some((item) => !isLabelValue(item))) {
    throw new Error(
      `${JSON.stringify(term)} is none of key, !key, key=value, key!=value, key in (a,b), key notin (a,b)`,
    );
  }
  const isNegated = absent !== undefined || sign === '!=' || set === 'notin';
  return (labels = {}) => {
    const actual = Object.hasOwn(labels, key) ? labels[key] : undefined;
    return (actual !== undefined && (allowed?.includes(actual) ?? true)) !== isNegated;
  };
}
