import type { Answer, Directives } from './types.ts';

const GAP = /(?:[\s,]|\/\/[^\n]*)*/y;
const QUOTE = /(#*)("""|'''|"|')/y;
const WORD = /[^\s,:[\]{}]+/y;
const NUMBER = /^-?\d+(\.\d*)?(e[+-]?\d+)?$/i;
const DIRECTIVE = /\/\/[ \t]*\+(patchKey|patchStrategy)[ \t]*=[ \t]*([^\n]*)/g;
const CONSTANTS = new Map<string, unknown>([
  ['true', true],
  ['false', false],
  ['null', null],
]);
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** The export is sound CUE, but JSON cannot hold it. */
export class UnreadableExport extends Error {}

/**
 * Reads a struct as `cue export --out cue` prints it: the only format that is both evaluated and commented. Bytes
 * become base64 and long integers `bigint`.
 */
export function readExport(text: string): Answer {
  return new Reader(text).fields(undefined);
}

class Reader {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  fields(end: '}' | undefined): Answer {
    const entries: [string, Answer][] = [];
    for (let gap = this.#take(GAP); this.#text[this.#at] !== end; gap = this.#take(GAP)) {
      const field = this.#field(this.#token().text);
      // Unlike a source file's, a comment above `a: b: 1` is `a`'s here: cue adds braces when it is `b`'s.
      for (const [, name, value = ''] of gap?.[0].matchAll(DIRECTIVE) ?? []) {
        field[1].directives[name === 'patchKey' ? 'patchKey' : 'patchStrategy'] = value.trim();
      }
      entries.push(field);
    }
    this.#at++;
    return structOf(entries);
  }

  #field(label: string): [string, Answer] {
    if (!this.#take(/: */y)) throw this.#unreadable();
    return [label, this.#value()];
  }

  #value(): Answer {
    this.#take(GAP);
    if (this.#take(/\{/y)) return this.fields('}');
    if (this.#take(/\[/y)) return this.#list();
    const { text, isQuoted } = this.#token();
    if (this.#text[this.#at] === ':') return structOf([this.#field(text)]);
    return { value: isQuoted ? text : this.#constant(text), directives: { below: new Map() } };
  }

  #list(): Answer {
    const items: Answer[] = [];
    for (this.#take(GAP); !this.#take(/\]/y); this.#take(GAP)) items.push(this.#value());
    return { value: items.map(({ value }) => value), directives: directivesOf([...items.entries()]) };
  }

  #constant(word: string): unknown {
    if (CONSTANTS.has(word)) return CONSTANTS.get(word);
    if (!NUMBER.test(word)) throw this.#unreadable();
    const number = Number(word);
    if (/^-?\d+$/.test(word) && !Number.isSafeInteger(number)) return BigInt(word);
    if (!Number.isFinite(number)) throw new UnreadableExport('a number is too large');
    return number;
  }

  #token(): { text: string; isQuoted: boolean } {
    const [, hashes = '', mark] = this.#take(QUOTE) ?? [];
    if (mark) return { text: this.#string(mark, hashes), isQuoted: true };
    const word = this.#take(WORD);
    if (!word) throw this.#unreadable();
    return { text: word[0], isQuoted: false };
  }

  #string(mark: string, hashes: string): string {
    const start = this.#at;
    while (!this.#text.startsWith(mark + hashes, this.#at)) {
      if (this.#at >= this.#text.length) throw this.#unreadable();
      this.#at += this.#text.startsWith(`\\${hashes}`, this.#at) ? hashes.length + 2 : 1;
    }
    let raw = this.#text.slice(start, this.#at);
    this.#at += mark.length + hashes.length;
    if (mark.length === 3) {
      const lines = raw.split('\n').slice(1);
      const indent = lines.pop()?.length;
      raw = lines.map((line) => line.slice(indent)).join('\n');
    }
    const pieces = raw.split(new RegExp(`\\\\${hashes}(x\\w{2}|u\\w{4}|U\\w{8}|.)`, 's'));
    if (mark[0] === '"') return pieces.map((piece, i) => (i % 2 ? unescaped(piece) : piece)).join('');
    const bytes = pieces.map((piece, i) =>
      i % 2 && piece[0] === 'x' ? Buffer.from(piece.slice(1), 'hex') : Buffer.from(i % 2 ? unescaped(piece) : piece),
    );
    return Buffer.concat(bytes).toString('base64');
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #unreadable(): Error {
    return new UnreadableExport('cue printed something that is not data');
  }
}

function unescaped(sequence: string): string {
  if (sequence.length === 1) return ESCAPES[sequence] ?? sequence;
  return String.fromCodePoint(Number.parseInt(sequence.slice(1), 16));
}

function structOf(entries: [string, Answer][]): Answer {
  // `fromEntries`, unlike assignment, takes `__proto__` for a field like any other.
  return {
    value: Object.fromEntries(entries.map(([key, { value }]) => [key, value])),
    directives: directivesOf(entries),
  };
}

function directivesOf(entries: [string | number, Answer][]): Directives {
  const below: Directives['below'] = new Map();
  for (const [key, { directives }] of entries) {
    if (directives.patchKey || directives.patchStrategy || directives.below.size > 0) below.set(key, directives);
  }
  return { below };
}
