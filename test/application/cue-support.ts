import type { Setting } from 'zeroloop';
import * as z from 'zod/mini';
import { findPrograms } from '../../cli/cluster/programs.ts';
import { type Evaluated, type Item, openCue } from '../../functions/application/cue/index.ts';

export const { cue: CUE } = await findPrograms(['cue']);

/** The real program, as one pass with these settings would have it. */
export function realCue(env: Record<string, string> = {}, deadlineMs = 120_000) {
  const settings: Record<string, string> = { ZEROLOOP_CUE: CUE, ...env };
  return openCue({
    setting: <T>({ variable, schema }: Setting<T>) => z.parse(schema, settings[variable] || undefined),
    deadline: new Date(Date.now() + deadlineMs),
  });
}

export function item(template: string, parameter?: unknown, context = {}, label = 'it'): Item {
  return { label, template, parameter, context };
}

/** An item's output, or its error's message. */
export function outcome(result: Evaluated | Error | undefined) {
  return result instanceof Error ? result.message : result?.output;
}
