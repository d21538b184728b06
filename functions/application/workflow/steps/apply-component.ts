import * as z from 'zod/mini';
import { ApplicationError, LOCAL } from '../../model.ts';
import { propertiesReader } from '../properties.ts';
import type { Fields, StepAction, StepResult, StepType } from '../step.ts';
import { inComponent } from '../values/declared.ts';
import { liveFields } from '../values/live.ts';

const Properties = z.strictObject({
  component: z.string(),
  cluster: z.optional(z.string()),
  namespace: z.optional(z.string()),
});

export const applyComponent: StepType = {
  fillsComponent: true,

  plan(step, { app }): StepAction {
    const { properties, inputs, path } = step;
    const read = propertiesReader(Properties, { ...step, inputs: [] });
    const { component: name, cluster = '', namespace = '' } = read(properties);
    const component = app.spec.components.find((candidate) => candidate.name === name);
    if (!component) throw new ApplicationError(`${path}.properties.component: there is no component "${name}"`);
    for (const input of inputs) inComponent(input, component);
    return {
      components: [component],
      instances: async () => [
        { component, cluster: cluster || LOCAL, namespace: namespace || undefined, clusterLabel: cluster },
      ],
      async run({ instances, deliver, clusters }): Promise<StepResult> {
        const [result] = await Promise.all(instances.map(deliver));
        if (result?.state === 'failed') throw result.error;
        if (result?.state !== 'healthy') return { state: 'waiting', message: result?.why ?? 'wait healthy' };
        const fields = async (): Promise<Fields> => {
          const live = await liveFields(result.rendered, clusters);
          const parameter = { value: result.rendered.instance.component, cluster, namespace };
          return { ...live, apply: { $returns: live }, parameter };
        };
        return { state: 'succeeded', fields };
      },
    };
  },
};
