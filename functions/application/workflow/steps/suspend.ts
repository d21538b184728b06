import { parseDuration } from 'zeroloop';
import * as z from 'zod/mini';
import { ApplicationError } from '../../model.ts';
import { propertiesReader } from '../properties.ts';
import type { Gate, StepAction, StepType } from '../step.ts';

export const suspend: StepType = {
  fills: 'properties',

  plan(step): StepAction {
    const text = z.optional(z.string());
    const read = propertiesReader(z.strictObject({ duration: text, message: text }), step);
    const { duration: given } = step.properties;
    if (typeof given === 'string' && !step.inputs.some(({ into }) => into?.[0] === 'duration'))
      lengthOf(given, step.path);
    return {
      gate(properties): Gate {
        const { duration, message } = read(properties);
        const durationMs = lengthOf(duration, step.path);
        return {
          durationMs,
          message: message || (duration ? 'waiting for its duration to pass' : 'waiting for approval'),
        };
      },
    };
  },
};

function lengthOf(duration: string | undefined, path: string): number | undefined {
  if (!duration) return undefined;
  const ms = parseDuration(duration) ?? -1;
  if (ms < 0) throw new ApplicationError(`${path}.properties.duration: must be a duration such as 90s or 1h30m`);
  return ms;
}
