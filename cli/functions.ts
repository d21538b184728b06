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
