import * as z from 'zod/mini';
import type { Component } from '../../kinds.ts';
import { fixedProperties, propertiesReader } from '../properties.ts';
import type { Fields, StepAction, StepType } from '../step.ts';
import { applyLocally } from './apply-application.ts';

export const applyRemaining: StepType = {
  plan(step, { app }): StepAction {
    const read = propertiesReader(z.strictObject({ exceptions: z.optional(z.array(z.string())) }), step);
    const { components } = app.spec;
    for (const [at, exception] of (read(fixedProperties(step)).exceptions ?? []).entries()) {
      if (!components.some(({ name }) => name === exception))
        step.doubt(`${step.path}.properties.exceptions[${at}]: there is no component "${exception}"`);
    }
    function remaining(properties: Fields): Component[] {
      const { exceptions = [] } = read(properties);
      return components.filter(({ name }) => !exceptions.includes(name));
    }
    return applyLocally(remaining, step);
  },
};
