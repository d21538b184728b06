import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { YAMLError } from 'yaml';
import { messageOf } from '../../shared/api/errors.ts';
import { isRecord } from '../../shared/api/json.ts';
import type { NewObject } from '../../shared/api/kind.ts';
import { parseYaml } from '../cluster/requests.ts';
import { UsageError } from '../program.ts';

export interface Input {
  object: NewObject & { apiVersion: string; kind: string };
  /** `file:line`, where its document begins. */
  place: string;
}

/** A `---` line, a directive, or the gap between two JSON objects. */
const BOUNDARY = /^---(?=\s|$)|^%(?:YAML|TAG) .*|(?<=^(?:\{.*)?\}[ \t]*\n)(?=\{)/gm;

/** What comes along when a manifest is copied from a page. */
const PASTED: [RegExp, string][] = [
  [/^\s*```/, 'remove the Markdown fence'],
  [/^\s*\/[/*]/, 'only # begins a comment'],
  [/\u00a0/, 'it has a non-breaking space'],
];

/** The objects in files and folders, in order. `-` is standard input. */
export async function readInputs(paths: string[]): Promise<Input[]> {
  const inputs: Input[] = [];
  for (const path of paths) {
    for (const [name, bytes] of await contentsOf(path)) inputs.push(...parseInputs(bytes, name));
  }
  if (inputs.length === 0) throw new UsageError(`${paths.join(', ')}: there is no object in it`);
  return inputs;
}

/** No message quotes a file, which may hold a Secret. */
export function parseInputs(bytes: Buffer, file: string): Input[] {
  const text = decode(bytes, file);
  const inputs: Input[] = [];
  let line = 1;
  for (const part of text.split(BOUNDARY)) {
    const lines = part.split('\n');
    const place = `${file}:${
      line +
      Math.max(
        lines.findIndex((text) => /^\s*[^\s#]/.test(text)),
        0,
      )
    }`;
    try {
      for (const document of parseYaml(part)) inputs.push(...objectsIn(document, place));
    } catch (error) {
      if (error instanceof UsageError) throw error;
      if (!(error instanceof YAMLError))
        throw new UsageError(`${place}: an alias (*) cannot be resolved; quote it if it is text`);
      const offset = (error.linePos?.[0].line ?? 1) - 1;
      const cause =
        PASTED.find(([sign]) => sign.test(lines[offset] ?? ''))?.[1] ??
        (error.code.includes('IMPLICIT_KEY')
          ? 'check the indentation, colons and quotes'
          : error.code.toLowerCase().replaceAll('_', ' '));
      throw new UsageError(`${file}:${line + offset}: this is not valid YAML or JSON (${cause})`);
    }
    line += lines.length - 1;
  }
  return inputs;
}

async function contentsOf(path: string): Promise<[string, Buffer][]> {
  if (path === '-') return [['standard input', await buffer(process.stdin)]];
  try {
    const names = (await stat(path)).isDirectory() ? await readdir(path) : undefined;
    const files = names
      ?.filter((name) => /\.(ya?ml|json)$/i.test(name))
      .sort()
      .map((name) => join(path, name)) ?? [path];
    return await Promise.all(files.map(async (file): Promise<[string, Buffer]> => [file, await readFile(file)]));
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new UsageError(`${path}: ${isMissing ? 'there is no such file' : messageOf(error)}`);
  }
}

function decode(bytes: Buffer, file: string): string {
  const [first, second] = bytes;
  const isLittle = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const isBig = (first === 0xfe && second === 0xff) || first === 0;
  const encoding = isLittle ? 'utf-16le' : isBig ? 'utf-16be' : 'utf-8';
  const lenient = new TextDecoder(encoding).decode(bytes);
  // Files that were joined keep their marks.
  const text = lenient.replace(/\r\n?/g, '\n').replace(/^\uFEFF/gm, '');
  let wrongAt = text.indexOf('\0');
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    wrongAt = text.indexOf('\uFFFD');
  }
  if (wrongAt < 0) return text;
  throw new UsageError(
    `${file}:${text.slice(0, wrongAt).split('\n').length}: this is not UTF-8 or UTF-16 text; save it as UTF-8`,
  );
}

function objectsIn(document: unknown, place: string): Input[] {
  if (Array.isArray(document)) return document.flatMap((item, index) => objectsIn(item, `${place}, item ${index + 1}`));
  if (!isRecord(document)) throw new UsageError(`${place}: this is not a Kubernetes object`);
  const { apiVersion, kind, metadata, items } = document;
  if (typeof kind === 'string' && kind.endsWith('List') && (items === null || Array.isArray(items))) {
    // The items of a typed list need not name their kind.
    const named = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
    return objectsIn(
      (items ?? []).map((item) => (isRecord(item) ? { ...named, ...item } : item)),
      place,
    );
  }
  const { name, namespace } = isRecord(metadata) ? metadata : {};
  const texts = { apiVersion, kind, 'metadata.name': name, 'metadata.namespace': namespace || 'default' };
  for (const [field, value] of Object.entries(texts)) {
    if (typeof value === 'string' && value) continue;
    throw new UsageError(
      `${place}: ${field} ${value || value === false ? 'must be text; put it in quotes' : 'is missing'}`,
    );
  }
  const field = fieldBeyondJson(document, []);
  if (field) throw new UsageError(`${place}: ${field} is not a value that JSON can hold; put it in quotes`);
  return [{ object: document as Input['object'], place }];
}

function fieldBeyondJson(value: unknown, path: string[]): string | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : path.join('.');
  if (typeof value !== 'object' || value === null) return undefined;
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return path.join('.');
  return Object.entries(value)
    .map(([key, inner]) => fieldBeyondJson(inner, [...path, key]))
    .find(Boolean);
}
