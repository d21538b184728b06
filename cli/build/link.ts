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
const SHORTEST_COMPRESSED = 16_384;

// It uses neither `require` nor `import`, so Node may take the file for either kind of module.
// The proxy is a prototype because esbuild's import helper copies a module's own properties and keeps its prototype.
const LOADER = `
const { Script } = process.getBuiltinModule('node:vm');
const file = process.argv[1];
const url = process.getBuiltinModule('node:url').pathToFileURL(file).href;
const folder = process.getBuiltinModule('node:path').dirname(file);
const modules = new Map();

function load(name) {
  if (name.startsWith('${DEFERRED_PREFIX}')) return onFirstUse(name.slice(${DEFERRED_PREFIX.length}));
  if (!Object.hasOwn(chunks, name)) return process.getBuiltinModule(name) ?? missing(name);
  if (!modules.has(name)) {
    const module = { exports: {} };
    modules.set(name, module);
    const [source, bytecode] = typeof chunks[name] === 'string' ? [unpack(chunks[name])] : chunks[name];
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

/** Joins chunks into one file. They stay text until something requires them. */
export function link(chunks: Chunks): string {
  const common = new Set(Object.keys(chunks).filter((name) => COMMON.test(name)));
  for (const name of common) for (const [, other] of chunks[name]?.matchAll(SHARED_CHUNK) ?? []) common.add(`${other}`);
  const entries = Object.entries(chunks).map(([name, code]) => {
    const source = `(function (module, exports, require, __filename, __dirname, __bundleUrl) {${code}\n})`;
    const forms = common.has(name) ? commonForm(source, name) : rareForm(source);
    return `${JSON.stringify(name)}: ${JSON.stringify(forms)},\n`;
  });
  // One character beyond ASCII would have Node decode the whole file the slow way.
  const table = entries
    .sort()
    .join('')
    .replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `'use strict';\nconst chunks = {\n${table}};\n${LOADER}`;
}

function commonForm(source: string, name: string): string[] {
  return NEEDED_AT_START.test(name) ? [source, bytecodeOf(source, name)] : [source];
}

/** Every start reads the whole file, so what most runs never load is kept small. */
function rareForm(source: string): string[] | string {
  if (source.length < SHORTEST_COMPRESSED) return [source];
  return brotliCompressSync(source, { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } }).toString('base64');
}
