import { isRecord } from 'zeroloop';
import { toCue } from '../cue/data.ts';
import { parseTemplate, topLevelFields } from '../cue/template.ts';

const LONGEST_NAME = 31;
const BOTTOM = '_|_';

/** For each field, its value if that is concrete; and a number's digits, since `2.0` is not `2` in CUE. */
export function selectDetails(t: string): string {
  const known = 'if zl_json.Marshal(v) != _|_ {value: v, if (v & number) != _|_ {digits: "\\(v)"}}';
  return `{for k, v in ${t} if k != "context" && k != "parameter" {(k): {${known}}}}`;
}

export interface Details {
  /** For the Application's status. */
  shown: Record<string, string>;
  /** For the other rules, as `context.status.details`. */
  values: Record<string, unknown>;
}

export function detailsFrom(selected: unknown, snippet: string): Details {
  const withheld = topLevelFields(parseTemplate(snippet))
    .filter(({ attributes }) => attributes.includes('local') || attributes.includes('private'))
    .map(({ name }) => name);
  const shown: [string, string][] = [];
  const values: [string, unknown][] = [];
  for (const [name, field] of Object.entries(isRecord(selected) ? selected : {})) {
    const isInternal = name.startsWith('$');
    if (name.length > LONGEST_NAME || (withheld.includes(name) && !isInternal)) continue;
    const { value, digits } = isRecord(field) ? field : {};
    if (value !== undefined) values.push([name, value]);
    if (isInternal) continue;
    const text = digits ?? value;
    shown.push([name, value === undefined ? BOTTOM : typeof text === 'string' ? text : formatted(value, '')]);
  }
  return { shown: Object.fromEntries(shown), values: Object.fromEntries(values) };
}

function formatted(value: unknown, indent: string): string {
  if (Array.isArray(value)) return `[${value.map((item) => formatted(item, indent)).join(', ')}]`;
  if (!isRecord(value) || Object.keys(value).length === 0) return toCue(value);
  const fields = Object.entries(value).map(([name, inner]) => {
    const label = /^[A-Za-z$][\w$]*$/.test(name) ? name : toCue(name);
    return `${indent}\t${label}: ${formatted(inner, `${indent}\t`)}\n`;
  });
  return `{\n${fields.join('')}${indent}}`;
}
