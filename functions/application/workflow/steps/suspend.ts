import { parseDuration } from 'zeroloop';
import * as z from 'zod/mini';
import { ApplicationError } from '../../model.ts';
import { fixedProperties, propertiesReader } from '../properties.ts';
import type { Gate, StepAction, StepType } from '../step.ts';

export const suspend: StepType = {
  plan(step): StepAction {
    const text = z.optional(z.string());
    const read = propertiesReader(z.strictObject({ duration: text, message: text }), step);
    lengthOf(read(fixedProperties(step)).duration, step.path);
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
