import * as z from 'zod/mini';
import { propertiesReader } from '../properties.ts';
import type { StepAction, StepType } from '../step.ts';

export const printMessageInStatus: StepType = {
  plan(step): StepAction {
    const read = propertiesReader(z.strictObject({ message: z.string() }), step);
    return { run: async ({ properties }) => ({ state: 'succeeded', message: read(properties).message }) };
  },
};
