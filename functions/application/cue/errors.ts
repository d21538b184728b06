import { isRecord } from 'zeroloop';
import type { Program } from './program.ts';
import type { Item } from './types.ts';

const PREFIX = /^(?:_zl_t|zl_r)(\d+)(?:\.|: )/;
const VALUE = /#*(?:"""|''').*|"(?:[^"\\]|\\.)*(?:"|$)|'(?:[^'\\]|\\.)*'|`[^`]*`|(?<![\w.])-?\d+(?:\.\d+)?/g;
const SHOWN = 3;

export interface Complaint {
  /** The item's place in the program, if cue's words show it. */
  position: number | undefined;
  text: string;
  /** In the item's template. */
  line: number | undefined;
}

/** cue prints each error on a line of its own, followed by indented places in the program. */
export function complaintsIn(errors: string, { spans }: Program): Complaint[] {
  return errors
    .split(/\n(?=\S)/)
    .filter((error) => error.trim())
    .map((error) => {
      const [head = ''] = error.split('\n', 1);
      const lines = [...error.matchAll(/^ +-:(\d+):\d+$/gm)].map(([, line]) => Number(line));
      const holds = (span: Program['spans'][number] | undefined, line: number): boolean =>
        span !== undefined && span.first <= line && line <= span.last;
      const position = Number(PREFIX.exec(head)?.[1] ?? spans.findIndex((span) => lines.some((n) => holds(span, n))));
      const span = spans[position];
      const line = lines.find((n) => holds(span, n));
      const text = head.replace(PREFIX, '').replace(/:$/, '');
      return { position: span && position, text, line: span && line && line - span.first + 1 };
    });
}

/** The first few, with the field's path, and with no value that is not in the template itself. */
export function describe(complaints: Complaint[], item: Item): string {
  const secrets = secretsIn(item.context);
  const telling = complaints.filter(({ text }) => !/\d+ errors in empty disjunction/.test(text));
  const texts = (telling.length > 0 ? telling : complaints).map(({ text, line }) => {
    const [, path = '', rest = ''] = /^((?:[^\s":]|"[^"]*")+: )?(.*)$/s.exec(text) ?? [];
    const isName = /^reference "[\w$#]+" not found$/.test(rest);
    const hidden = isName ? rest : rest.replace(VALUE, (value) => (isHarmless(value, item.template) ? value : '…'));
    const safe = secrets.reduce((so, secret) => so.replaceAll(secret, '…'), path + hidden);
    const where = line && !path.startsWith('parameter') ? ` (template line ${line})` : '';
    return safe.replace(/\b_zl_t\d+\./g, '').slice(0, 300) + where;
  });
  const distinct = [...new Set(texts)];
  const more = distinct.length > SHOWN ? `; and ${distinct.length - SHOWN} more` : '';
  return distinct.slice(0, SHOWN).join('; ') + more || 'cue failed and gave no reason';
}

function isHarmless(value: string, template: string): boolean {
  return template.includes(value) || /^'([^\w\s]{1,3}|[A-Z]{3,6})'$/.test(value);
}

/** cue quotes values, except one used as a field's name or passed to `error()`. */
function secretsIn({ output, outputs }: Item['context']): string[] {
  const objects = [output, ...(isRecord(outputs) ? Object.values(outputs) : [])].filter(isRecord);
  const textsOf = (map: unknown): string[] => (isRecord(map) ? Object.values(map).map(String) : []);
  return objects
    .filter(({ kind }) => kind === 'Secret')
    .flatMap(({ data, stringData }) => [
      ...textsOf(stringData),
      ...textsOf(data).flatMap((encoded) => [encoded, Buffer.from(encoded, 'base64').toString()]),
    ])
    .filter((secret) => secret.length > 3);
}
