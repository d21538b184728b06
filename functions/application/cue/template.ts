import { scan } from './scan.ts';

/** Holds the directives of `patch` itself, whose comment the export drops. */
export const PATCH_MARKS = '_zl_patch';

const PREAMBLE = /\s*(?:package\s+\w+|import\s*\([^)]*\)|import\s*(?:\w+\s*)?"[^"]*"),?/y;
const IMPORT = /(?:(?!import\b)\b(\w+)\s*)?"( *)"/g;
const CONTEXT_PATH = /(?<![\w$#.])context(?![\w$])((?:\.[A-Za-z$][\w$]*(?![\w$]|[^\0-\x7f])|\[" +"\])*)/g;
const STEP = /\.([\w$]+)|\["([\w./-]+)"\]/gy;
const MOST_REMEMBERED = 64;
const COMMENTED_PATCH = /^((?:[ \t]*\/\/.*\n)+)[ \t]*patch:(?![ \t]*(?:[\w$]+|"[^"\n]*")[?!]?:)/gm;
const STANDARD =
  /^(crypto\/\w+|encoding\/\w+|text\/\w+|math(\/bits)?|html|list|net|path|regexp|strconv|strings|struct|time|uuid)$/;

export interface Template {
  imports: { name: string; path: string }[];
  /** Without its imports, each line where it was. */
  body: string;
  /** `body` with comments and the insides of strings blanked. */
  code: string;
  /** The parts of `context` that it can see. An empty path is all of it. */
  contextPaths: string[][];
  problem: string | undefined;
}

const remembered = new Map<string, Template>();

/** Remembers its answers, since a pass asks about one template for every component that uses it. */
export function parseTemplate(source: string): Template {
  const template = remembered.get(source) ?? parse(source);
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(source, template);
  return template;
}

function parse(source: string): Template {
  const scanned = scan(source);
  let end = 0;
  for (PREAMBLE.lastIndex = 0; PREAMBLE.test(scanned.code); ) end = PREAMBLE.lastIndex;
  const imports = [...scanned.code.slice(0, end).matchAll(IMPORT)].map(({ 0: whole, 1: alias, 2: inside, index }) => {
    const close = index + whole.length - 1;
    const path = source.slice(close - (inside ?? '').length, close);
    return { name: alias ?? path.slice(path.lastIndexOf('/') + 1), path };
  });
  const blank = source.slice(0, end).replace(/[^\n]/g, ' ');
  const code = blank + scanned.code.slice(end);
  const contextPaths = [...code.matchAll(CONTEXT_PATH)].map(({ 0: whole, index }) => {
    const steps = source.slice(index + 'context'.length, index + whole.length).matchAll(STEP);
    return [...steps].map(([, field, quoted]) => `${field ?? quoted}`);
  });
  return { imports, body: blank + source.slice(end), code, contextPaths, problem: scanned.problem };
}

export function foreignImports({ imports }: Template): string[] {
  return imports.filter(({ path }) => !STANDARD.test(path)).map(({ path }) => `import ${JSON.stringify(path)}`);
}

/** What the template needs that we lack, as far as its text shows. */
export function unsupportedIn(source: string): string[] {
  const template = parseTemplate(source);
  const found = foreignImports(template);
  if (topLevelFields(template).some(({ name }) => name === 'processing')) found.push('a processing block');
  if (/\+\s*\[[^[\]]*\](?!\s*\[)/.test(template.code)) found.push('"+" on lists (use list.Concat)');
  return found;
}

/** Whether the template might read that field of `context`. */
export function readsContext(source: string, field: string): boolean {
  return parseTemplate(source).contextPaths.some(([first]) => first === undefined || first === field);
}

/** The fields declared outside all brackets, with the names of their attributes. */
export function topLevelFields({ body, code }: Template): { name: string; attributes: string[] }[] {
  const fields: { name: string; attributes: string[] }[] = [];
  let depth = 0;
  for (const match of code.matchAll(/(?<=(?:^|,)[ \t]*)([\w$]+|" *")[?!]?[ \t]*:|@(\w+)|[()[\]{}]/gm)) {
    const [token, label, attribute] = match;
    if (!label && !attribute) depth += '([{'.includes(token) ? 1 : -1;
    else if (depth > 0) continue;
    else if (attribute) fields.at(-1)?.attributes.push(attribute);
    else if (label) {
      fields.push({ name: body.slice(match.index, match.index + label.length).replace(/^"|"$/g, ''), attributes: [] });
    }
  }
  return fields;
}

/** Repeats the directives above `patch` in a hidden field after its value, so under the same `if` and on no new line. */
export function withPatchMarks({ body, code }: Template): string {
  let result = body;
  for (const { 0: whole, 1: comments = '', index } of [...body.matchAll(COMMENTED_PATCH)].reverse()) {
    const marks = [...comments.matchAll(/\+(patch(?:Key|Strategy)=[^\s"\\]+)/g)].map(([, mark]) => `"${mark}": true`);
    const start = index + whole.length;
    if (marks.length === 0 || !code.startsWith('patch:', start - 'patch:'.length)) continue;
    const end = endOfValue(code, start);
    result = `${result.slice(0, end)}, ${PATCH_MARKS}: {${marks.join(', ')}}${result.slice(end)}`;
  }
  return result;
}

function endOfValue(code: string, start: number): number {
  let depth = 0;
  let end = start;
  for (let at = start; at < code.length; at++) {
    const char = code.charAt(at);
    if ('([{'.includes(char)) depth++;
    else if (')]}'.includes(char) && --depth < 0) break;
    else if (depth === 0 && (char === ',' || (char === '\n' && !':&|'.includes(code.charAt(end - 1))))) break;
    if (char.trim()) end = at + 1;
  }
  return end;
}

/** KubeVela skips a loop over an optional parameter that is not given, where cue's command stops. */
export function withGuardedLoops(source: string): string {
  const loops = scan(source).code.matchAll(
    /\bfor\s+[\w$]+(?:\s*,\s*[\w$]+)?\s+in\s+(parameter(?:\.[\w$]+)+)(?=[\s{])/g,
  );
  return [...loops].reduceRight(
    (text, { 1: list, index }) => `${text.slice(0, index)}if ${list} != _|_ ${text.slice(index)}`,
    source,
  );
}

/** Skips each one-line, top-level `if` whose condition cannot be evaluated, where cue would fail the whole struct. */
export function withGuardedConditions(source: string): string {
  const conditions = scan(source).code.matchAll(/^if ((?:(?! if | for | let )[^{\n])+) \{/gm);
  return [...conditions].reduceRight((text, { 1: blanked = '', index }) => {
    const condition = source.slice(index + 'if '.length, index + 'if '.length + blanked.length);
    return `${text.slice(0, index)}if (${condition}) != _|_ ${text.slice(index)}`;
  }, source);
}
