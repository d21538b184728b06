import * as z from 'zod/mini';
import { returned, writeObject } from '../objects.ts';
import { propertiesReader } from '../properties.ts';
import type { StepAction, StepResult, StepType } from '../step.ts';

export const export2config: StepType = {
  plan(step): StepAction {
    const Properties = z.strictObject({
      configName: z.string().check(z.minLength(1)),
      namespace: z.optional(z.string()),
      data: z.optional(z.record(z.string(), z.string())),
      cluster: z.optional(z.string()),
    });
    const read = propertiesReader(Properties, step);
    return {
      async run(tools): Promise<StepResult> {
        const { configName: name, namespace, data = {}, cluster } = read(tools.properties);
        const metadata = { name, namespace: namespace || tools.app.metadata.namespace };
        const live = await writeObject(
          { apiVersion: 'v1', kind: 'ConfigMap', metadata, data },
          cluster,
          step.path,
          tools,
        );
        return { state: 'succeeded', fields: () => ({ apply: returned({ value: live }) }) };
      },
    };
  },
};
