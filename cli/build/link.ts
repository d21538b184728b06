import type { Chunks } from './chunks.ts';
import { DEFERRED_PREFIX } from './deferred.ts';

// It uses neither `require` nor `import`, so Node may take the file for either kind of module.
// The proxy is a prototype because esbuild's import helper copies a module's own properties and keeps its prototype.
const LOADER = `
const { compileFunction } = process.getBuiltinModule('node:vm');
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
    const names = ['module', 'exports', 'require', '__filename', '__dirname', '__bundleUrl'];
    try {
      compileFunction(chunks[name], names, { filename: name })(module, module.exports, load, file, folder, url);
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
  const entries = Object.entries(chunks).map(([name, code]) => `${JSON.stringify(name)}: ${JSON.stringify(code)},\n`);
  return `'use strict';\nconst chunks = {\n${entries.sort().join('')}};\n${LOADER}`;
}
