import * as z from 'zod/mini';
import { returned, writeObject } from '../objects.ts';
import { propertiesReader } from '../properties.ts';
import type { StepAction, StepResult, StepType } from '../step.ts';

export const applyObject: StepType = {
  plan(step): StepAction {
    const text = z.string().check(z.minLength(1));
    const texts = z.nullish(z.record(z.string(), z.nullable(z.string())));
    const metadata = z.looseObject({ name: text, namespace: z.nullish(z.string()), labels: texts, annotations: texts });
    const value = z.looseObject({ apiVersion: text, kind: text, metadata });
    const read = propertiesReader(z.strictObject({ value, cluster: z.optional(z.string()) }), step);
    return {
      async run(tools): Promise<StepResult> {
        const { value, cluster } = read(tools.properties);
        const live = await writeObject(value, cluster, `${step.path}.properties.value`, tools);
        return { state: 'succeeded', fields: () => ({ apply: returned({ value: live }) }) };
      },
    };
  },
};
