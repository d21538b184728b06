import { stripVTControlCharacters } from 'node:util';
import { stringifyJson } from '../../shared/api/json.ts';
import type { ObjectRef } from '../../shared/api/kind.ts';

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Style = keyof typeof STYLES;

/** Control characters, and those that reorder or break a line. */
const STEERING = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

function spellOut(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text from a cluster, as one line that cannot steer a terminal. Apply it before `paint`. */
export function printable(text: string): string {
  return text.replace(/\r?\n|\t/g, ' ').replace(STEERING, spellOut);
}

/** Colours text for standard output, if that is a terminal that wants it. */
export function paint(style: Style, text: string): string {
  const wanted = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return wanted ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
}

export function print(...lines: string[]): void {
  // `zeroloop ... | head` closes the pipe early, which is no failure.
  if (!process.stdout.listeners('error').includes(unlessClosed)) process.stdout.on('error', unlessClosed);
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

function unlessClosed(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
}

export function printJson(value: object): void {
  let text: string;
  try {
    text = JSON.stringify(value, undefined, 2);
  } catch {
    // It holds an integer beyond 2^53.
    text = stringifyJson(value);
  }
  print(...text.split('\n').map((line) => line.replace(STEERING, spellOut)));
}

/** A remark on standard error. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Aligns cells, which are printable already and may be painted. */
export function table(rows: string[][]): string[] {
  const widthOf = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 0),
  );
  const pad = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell) + 3);
  return rows.map((row) => row.map(pad).join('').trimEnd());
}

/** `chaosschedule/nightly -n shop`, as it would be typed. */
export function refText({ kind, name, namespace }: Omit<ObjectRef, 'apiVersion'>): string {
  return printable(`${kind.toLowerCase()}/${name}${namespace ? ` -n ${namespace}` : ''}`);
}

/** `in 5m` or `3h ago`. */
export function relativeTime(time: Date, now: Date): string {
  const seconds = Math.round(Math.abs(time.getTime() - now.getTime()) / 1000);
  const units = [
    ['d', 86_400],
    ['h', 3600],
    ['m', 60],
  ] as const;
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  const span = `${Math.floor(seconds / size)}${unit}`;
  return time > now ? `in ${span}` : `${span} ago`;
}

export interface Progress {
  update(text: string): void;
  /** Call it before printing, and when the work fails. */
  stop(): void;
}

/** On standard error: one line that a terminal redraws, and elsewhere a line every ten seconds. Quick work shows none. */
export function progress(first: string): Progress {
  const { stderr } = process;
  const redraws = stderr.isTTY && process.env.TERM !== 'dumb';
  let text = first;
  let isShown = false;
  const show = (): void => {
    isShown = true;
    stderr.write(redraws ? `\r\x1b[K${printable(text).slice(0, (stderr.columns || 80) - 1)}` : `${printable(text)}\n`);
  };
  const timer = setInterval(show, redraws ? 250 : 10_000).unref();
  return {
    update(next): void {
      text = next;
    },
    stop(): void {
      clearInterval(timer);
      if (redraws && isShown) stderr.write('\r\x1b[K');
      isShown = false;
    },
  };
}
