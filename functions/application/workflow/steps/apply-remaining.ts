import * as z from 'zod/mini';
import { ApplicationError } from '../../model.ts';
import { parseProperties } from '../../properties.ts';
import type { StepAction, StepType } from '../step.ts';
import { applyLocally } from './apply-application.ts';

export const applyRemaining: StepType = {
  plan({ properties, path }, { app }): StepAction {
    const Properties = z.object({ exceptions: z.optional(z.array(z.string())) });
    const { exceptions = [] } = parseProperties(Properties, properties, path);
    const { components } = app.spec;
    const names = components.map(({ name }) => name);
    const at = exceptions.findIndex((exception) => !names.includes(exception));
    if (at >= 0)
      throw new ApplicationError(`${path}.properties.exceptions[${at}]: there is no component "${exceptions[at]}"`);
    return applyLocally(components.filter(({ name }) => !exceptions.includes(name)));
  },
};
