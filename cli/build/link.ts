import { bytecodeOf } from './bytecode.ts';
import type { Chunks } from './chunks.ts';
import { DEFERRED_PREFIX } from './deferred.ts';

/** The entry, the chunks it shares, and the kubeconfig's parser. Bytecode for the rest would only lengthen the file. */
const NEEDED_AT_START = /^\.\/(main\.js$|chunk-)|js-yaml/;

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
    const [source, bytecode] = chunks[name];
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

/** Joins chunks into one file. They stay text, which costs almost nothing, until something requires them. */
export function link(chunks: Chunks): string {
  const entries = Object.entries(chunks).map(([name, code]) => {
    const source = `(function (module, exports, require, __filename, __dirname, __bundleUrl) {${code}\n})`;
    const forms = NEEDED_AT_START.test(name) ? [source, bytecodeOf(source, name)] : [source];
    return `${JSON.stringify(name)}: ${JSON.stringify(forms)},\n`;
  });
  // One character beyond ASCII would have Node decode the whole file the slow way.
  const table = entries
    .sort()
    .join('')
    .replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `'use strict';\nconst chunks = {\n${table}};\n${LOADER}`;
}
