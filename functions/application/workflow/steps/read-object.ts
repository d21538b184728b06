import * as z from 'zod/mini';
import { Application } from '../../kinds.ts';
import { LOCAL } from '../../model.ts';
import { DEFAULT_NAMESPACE, readObject, returned } from '../objects.ts';
import { propertiesReader } from '../properties.ts';
import type { StepAction, StepResult, StepType } from '../step.ts';

export const readObjectStep: StepType = {
  plan(step): StepAction {
    const text = z.optional(z.string());
    const name = z.string().check(z.minLength(1));
    const read = propertiesReader(
      z.strictObject({ apiVersion: text, kind: text, name, namespace: text, cluster: text }),
      step,
    );
    return {
      async run(tools): Promise<StepResult> {
        const given = read(tools.properties);
        const type = { apiVersion: given.apiVersion || Application.apiVersion, kind: given.kind || Application.kind };
        const metadata = { name: given.name, namespace: given.namespace || DEFAULT_NAMESPACE };
        const live = await readObject({ ...type, ...metadata, cluster: given.cluster || LOCAL }, tools);
        // That it is absent is an answer, which a later step's `if` may ask for.
        const output = returned(live ? { value: live } : { value: { ...type, metadata }, err: 'not found' });
        return {
          state: 'succeeded',
          message: live ? undefined : 'the object was not found',
          fields: () => ({ output }),
        };
      },
    };
  },
};
