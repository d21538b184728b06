import * as z from 'zod/mini';
import { ApplicationError, LOCAL } from '../../model.ts';
import { parseProperties } from '../../properties.ts';
import type { StepAction, StepResult, StepType } from '../step.ts';

const Properties = z.object({
  component: z.string(),
  cluster: z.optional(z.string()),
  namespace: z.optional(z.string()),
});

export const applyComponent: StepType = {
  plan(properties, path, { app }): StepAction {
    const { component: name, cluster = '', namespace } = parseProperties(Properties, properties, path);
    const component = app.spec.components.find((candidate) => candidate.name === name);
    if (!component) throw new ApplicationError(`${path}.properties.component: there is no component "${name}"`);
    return {
      components: [component],
      instances: async () => [
        { component, cluster: cluster || LOCAL, namespace: namespace || undefined, clusterLabel: cluster },
      ],
      async run({ instances, deliver }): Promise<StepResult> {
        for (const result of await Promise.all(instances.map(deliver))) {
          if (result.state === 'failed') throw result.error;
          if (result.state === 'waiting') return { state: 'waiting', message: result.why ?? 'wait healthy' };
        }
        return { state: 'succeeded' };
      },
    };
  },
};
