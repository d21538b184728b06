import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import application from '../functions/application/index.ts';
import chaosSchedule from '../functions/chaos-schedule/index.ts';
import inspectPlan from '../functions/inspect-plan/index.ts';
import remedy from '../functions/remedy/index.ts';
import work from '../functions/work/index.ts';
import type { FunctionDefinition } from '../shared/function.ts';

export interface FunctionSource {
  definition: FunctionDefinition;
  /** The absolute path of its index.ts. Its stand-in CRDs are the crds.yaml beside it. */
  entry: string;
}

const definitions: FunctionDefinition[] = [application, chaosSchedule, inspectPlan, remedy, work];

export const builtInFunctions: FunctionSource[] = definitions.map((definition) => ({
  definition,
  entry: fileURLToPath(new URL(`../functions/${definition.name}/index.ts`, import.meta.url)),
}));

/** The built-in functions and the project's. One of the project's takes the place of a built-in one of its name. */
export async function knownFunctions(folder: string = process.cwd()): Promise<FunctionSource[]> {
  const sources = [...builtInFunctions, ...(await projectFunctions(folder))];
  return [...new Map(sources.map((source) => [source.definition.name, source])).values()];
}

/** Those in `functions/<name>/index.ts` under the folder. In zeroloop's own checkout, they are the built-in ones. */
export async function projectFunctions(folder: string = process.cwd()): Promise<FunctionSource[]> {
  const sources = await Promise.all(entriesIn(folder).map(sourceAt));
  for (const { definition, entry } of sources) {
    const twin = sources.find((other) => other.definition.name === definition.name && other.entry !== entry);
    if (twin) throw new Error(`${entry} and ${twin.entry} both name their function ${definition.name}`);
  }
  return sources;
}

async function sourceAt(entry: string): Promise<FunctionSource> {
  const builtIn = builtInFunctions.find((source) => source.entry === entry);
  if (builtIn) return builtIn;
  const { loadFunction } = await import('./build/load.ts');
  return { definition: (await loadFunction(entry)).definition, entry };
}

function entriesIn(folder: string): string[] {
  const parent = join(folder, 'functions');
  const entries = (existsSync(parent) ? readdirSync(parent) : []).sort().map((name) => join(parent, name, 'index.ts'));
  // Other platforms use the same layout, and their code must not be run.
  const isProject = mentionsZeroloop(join(folder, 'package.json'));
  return entries.filter(isProject ? existsSync : mentionsZeroloop).map((entry) => realpathSync(entry));
}

function mentionsZeroloop(file: string): boolean {
  return existsSync(file) && /['"]zeroloop['"]/.test(readFileSync(file, 'utf8'));
}
