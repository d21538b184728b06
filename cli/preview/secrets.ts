// Secret data is hidden twice over: by where it stands, and by its value wherever else that turns up.
import { isRecord, parseJson, stringifyJson } from '../../shared/api/json.ts';
import { Flows, holdsValues, textsOfValues } from './flows.ts';

type Fields = Record<string, unknown>;
type Hide = (value: unknown, encoding?: 'base64') => string;

/** A shorter value would match inside ordinary words, so it is hidden only where it is a whole text. */
const SHORTEST_PART = 6;
const NAMING_FIELDS = new Set(['apiVersion', 'kind', 'name', 'namespace']);
const HIDDEN = /^\(hidden \d+\)$/;
const MANIFEST_OF_SECRET = /\bkind\\*["']?\s*:\s*\\*["']?Secret(List)?\b/;

export class Secrets {
  readonly #values = new Set<string>();
  readonly #numbers = new Map<string, number>();
  readonly #flows = new Flows();

  /** Notes the values of every Secret in `tree`, however deep. */
  learn(tree: unknown): void {
    const note: Hide = (value, encoding) => {
      const text = String(value);
      const plain = encoding ? Buffer.from(text, encoding).toString() : text;
      const forms = [
        text,
        plain,
        plain.trim(),
        JSON.stringify(plain).slice(1, -1),
        Buffer.from(plain).toString('base64'),
      ];
      for (const form of forms) if (form) this.#values.add(form);
      return '';
    };
    const record = (fields: Fields): Fields => {
      this.#flows.learn(fields);
      for (const text of textsOfValues(fields)) note(text);
      return fields;
    };
    rewrite(tree, { secret: note, suspect: () => '', text: (text) => text, record });
  }

  /** A copy that is safe to show. Equal values get equal numbers, so a diff still shows what changes. */
  mask<T>(tree: T): T {
    const hide: Hide = (value) => this.#hide(value);
    const parts = [...this.#values].filter(({ length }) => length >= SHORTEST_PART).sort((a, b) => b.length - a.length);
    const text = (whole: string): string =>
      this.#values.has(whole)
        ? hide(whole)
        : parts.reduce((rest, part) => (rest.includes(part) ? rest.replaceAll(part, hide(part)) : rest), whole);
    const record = (fields: Fields): Fields => this.#flows.without(fields, (value) => hiddenIn(value, hide));
    return rewrite(tree, { secret: hide, suspect: hide, text, record }) as T;
  }

  #hide(value: unknown): string {
    if (HIDDEN.test(String(value))) return String(value);
    const text = stringifyJson(value);
    const number = this.#numbers.get(text) ?? this.#numbers.size + 1;
    this.#numbers.set(text, number);
    return `(hidden ${number})`;
  }
}

interface Rewriter {
  /** A Secret's value. */
  secret: Hide;
  /** Something that may hold or become one. */
  suspect: Hide;
  text(text: string): string;
  /** Is given each record before its fields are. */
  record(fields: Fields): Fields;
}

function rewrite(value: unknown, rewriter: Rewriter, field = ''): unknown {
  if (typeof value === 'string') return NAMING_FIELDS.has(field) ? value : rewriteText(value, rewriter);
  if (Array.isArray(value)) return value.map((item) => rewrite(item, rewriter));
  if (!isRecord(value) || field === 'openAPIV3Schema') return value;
  return mapFields(rewriter.record(value), (inner, key) => {
    if (value.kind === 'Secret' && key === 'data') return leaves(inner, (leaf) => rewriter.secret(leaf, 'base64'));
    if (value.kind === 'Secret' && key === 'stringData') return leaves(inner, (leaf) => rewriter.secret(leaf));
    if (value.kind === 'SecretList' && key === 'items' && Array.isArray(inner)) {
      return inner.map((item) => rewrite({ ...item, kind: 'Secret' }, rewriter));
    }
    if (field === 'compression' && key === 'data') return rewriter.suspect(inner);
    if (holdsValues(value, key)) return hiddenIn(inner, rewriter.suspect);
    // A template's input. Which of it ends up in a Secret, or did under an older template, cannot be known.
    if (key === 'properties' && typeof value.type === 'string') {
      rewrite(inner, rewriter);
      return hiddenIn(inner, rewriter.suspect);
    }
    // The keys of a ConfigMap are the user's, so `name` names nothing there.
    return rewrite(inner, rewriter, field === 'data' ? '' : key);
  });
}

/** Text may be a manifest in its turn, as a last-applied annotation is. */
function rewriteText(text: string, rewriter: Rewriter): string {
  const tree = /^\s*[[{]/.test(text) ? parsedOrUndefined(text) : undefined;
  if (tree === undefined) return MANIFEST_OF_SECRET.test(text) ? rewriter.suspect(text) : rewriter.text(text);
  const safe = stringifyJson(rewrite(tree, rewriter));
  const scrubbed = rewriter.text(text);
  if (safe === stringifyJson(tree)) return scrubbed;
  // The text as a whole may be a Secret's value, too.
  return scrubbed === text ? safe : rewriter.suspect(text);
}

function hiddenIn(value: unknown, hide: Hide): unknown {
  return leaves(value, (leaf) => (typeof leaf === 'boolean' ? leaf : hide(leaf)));
}

function leaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => leaves(item, change));
  if (isRecord(value)) return mapFields(value, (inner) => leaves(inner, change));
  return value === null || value === undefined ? value : change(value);
}

function mapFields(fields: Fields, change: (value: unknown, key: string) => unknown): Fields {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, change(value, key)]));
}

function parsedOrUndefined(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
