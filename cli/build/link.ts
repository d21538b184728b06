import { brotliCompressSync, constants } from 'node:zlib';
import { bytecodeOf } from './bytecode.ts';
import type { Chunks } from './chunks.ts';
import { DEFERRED_PREFIX } from './deferred.ts';

/** What ordinary runs need, along with the chunks that these share. */
const COMMON = /^\.\/main\.js$|js-yaml|cron-parser/;
const SHARED_CHUNK = /require\("(\.\/chunk-[^"]+)"\)/g;
/** Of those: the entry, what it shares, and the kubeconfig's parser. More bytecode would only lengthen the file. */
const NEEDED_AT_START = /^\.\/(main\.js$|chunk-)|js-yaml/;
/** Below this, loading zlib would cost more than the text does. */
const SHORTEST_COMPRESSED = 4096;

// It uses neither `require` nor `import`, so Node may take the file for either kind of module.
// The proxy is a prototype because esbuild's import helper copies a module's own properties and keeps its prototype.
const LOADER = `
const { Script } = process.getBuiltinModule('node:vm');
const file = process.argv[1];
const url = process.getBuiltinModule('node:url').pathToFileURL(file).href;
const folder = process.getBuiltinModule('node:path').dirname(file);
const modules = new Map();
const rows = table.toString().split('\\n').slice(1, -1).map((line) => line.split('\\t'));
const chunks = new Map(rows.map(([, name, ...forms]) => [JSON.parse(name), forms]));

function load(name) {
  if (name.startsWith('${DEFERRED_PREFIX}')) return onFirstUse(name.slice(${DEFERRED_PREFIX.length}));
  if (!chunks.has(name)) return process.getBuiltinModule(name) ?? missing(name);
  if (!modules.has(name)) {
    const module = { exports: {} };
    modules.set(name, module);
    const [text, bytecode] = chunks.get(name);
    const source = text.startsWith('"') ? JSON.parse(text) : unpack(text);
    const script = new Script(source, { filename: name, cachedData: bytecode && Buffer.from(bytecode, 'base64') });
    try {
      script.runInThisContext()(module, module.exports, load, file, folder, url);
    } catch (error) {
      modules.delete(name);
      throw error;
    }
  }
  return modules.get(name).exports;
}

function unpack(text) {
  return process.getBuiltinModule('node:zlib').brotliDecompressSync(Buffer.from(text, 'base64')).toString();
}

function onFirstUse(name) {
  const get = (_, key) => {
    if (key === '__esModule') return true;
    const loaded = load(name);
    return key === 'default' && !loaded.__esModule ? loaded : loaded[key];
  };
  return Object.create(new Proxy({}, { get }));
}

function missing(name) {
  throw Object.assign(new Error(name + ' is not in this bundle'), { code: 'MODULE_NOT_FOUND' });
}

load('./main.js');
`;

/**
 * Joins chunks into one file. They stay text until something requires them. Each is a comment of tab-separated fields:
 * its name, its source as JSON or compressed, and any bytecode. V8 passes over comments twice as fast as over strings.
 */
export function link(all: Chunks): string {
  const chunks = reachable(all);
  const common = new Set(Object.keys(chunks).filter((name) => COMMON.test(name)));
  for (const name of common) for (const [, other] of chunks[name]?.matchAll(SHARED_CHUNK) ?? []) common.add(`${other}`);
  const entries = Object.entries(chunks).map(([name, code]) => {
    const source = `(function (module, exports, require, __filename, __dirname, __bundleUrl) {${code}\n})`;
    const forms = common.has(name) ? commonForm(source, name) : rareForm(source);
    return `${['//', JSON.stringify(name), ...forms].join('\t')}\n`;
  });
  // One character beyond ASCII would have Node decode the whole file the slow way.
  const table = entries
    .sort()
    .join('')
    .replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `'use strict';\nfunction table() {\n${table}}\n${LOADER}`;
}

/** A deferred library is compiled as soon as any module names it, even one that is then shaken out. */
function reachable(chunks: Chunks): Chunks {
  const names = new Set(['./main.js']);
  for (const name of names) {
    for (const other of Object.keys(chunks)) if (chunks[name]?.includes(`${other}"`)) names.add(other);
  }
  return Object.fromEntries(Object.entries(chunks).filter(([name]) => names.has(name)));
}

function commonForm(source: string, name: string): string[] {
  return NEEDED_AT_START.test(name) ? [JSON.stringify(source), bytecodeOf(source, name)] : [JSON.stringify(source)];
}

/** Every start reads the whole file, so what most runs never load is kept small. */
function rareForm(source: string): string[] {
  if (source.length < SHORTEST_COMPRESSED) return [JSON.stringify(source)];
  return [brotliCompressSync(source, { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } }).toString('base64')];
}
