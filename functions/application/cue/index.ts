import type { Context } from 'zeroloop';
import { openBatches } from './batch.ts';
import { evaluate, probe } from './evaluate.ts';
import { runCue } from './run.ts';
import { concurrency, cpuSeconds, cueProgram, memoryMib } from './settings.ts';
import type { Cue } from './types.ts';

export { readsContext, unsupportedIn } from './template.ts';
export type { Cue, Directives, Evaluated, Item, Path, Probe, Query } from './types.ts';

/** For one pass, so that two Applications never share a process. */
export function openCue(context: Pick<Context, 'setting' | 'deadline'>): Cue {
  const query = openBatches((program) =>
    runCue(program, {
      program: context.setting(cueProgram),
      cpuSeconds: context.setting(cpuSeconds),
      memoryMib: context.setting(memoryMib),
      concurrency: context.setting(concurrency),
      deadline: context.deadline,
    }),
  );
  return { query, evaluate: (items) => evaluate(items, query), probe: (probes) => probe(probes, query) };
}
