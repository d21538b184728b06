import type { Setting } from 'zeroloop';
import * as z from 'zod/mini';

function wholeNumber(variable: string, fallback: number, least: number, most: number): Setting<number> {
  const mend = `must be a whole number from ${least} to ${most}`;
  const digits = z.optional(z.string().check(z.regex(/^\d+$/, mend)));
  const toNumber = z.transform((text: string | undefined) => Number(text ?? fallback));
  return {
    variable,
    schema: z.pipe(z.pipe(digits, toNumber), z.number().check(z.gte(least, mend), z.lte(most, mend))),
  };
}

export const cueProgram: Setting<string> = { variable: 'ZEROLOOP_CUE', schema: z._default(z.string(), 'cue') };
/** Processor time, so that a busy node never makes a sound template look faulty. */
export const cpuSeconds = wholeNumber('ZEROLOOP_APPLICATION_CUE_CPU_SECONDS', 5, 1, 600);
// Two of these at their limit leave Node 192 of the Service's 512 MiB.
export const memoryMib = wholeNumber('ZEROLOOP_APPLICATION_CUE_MEMORY_MIB', 160, 128, 65_536);
export const concurrency = wholeNumber('ZEROLOOP_APPLICATION_CUE_CONCURRENCY', 2, 1, 64);

export const cueSettings: Setting[] = [cueProgram, cpuSeconds, memoryMib, concurrency];
