import type { Component } from '../../kinds.ts';
import { LOCAL } from '../../model.ts';
import { deliverInOrder } from '../in-order.ts';
import { expectNoProperties, fixedProperties } from '../properties.ts';
import type { Fields, StepAction, StepSpec, StepType } from '../step.ts';

export const applyApplication: StepType = {
  plan(step, { app }): StepAction {
    expectNoProperties(step);
    return applyLocally(() => app.spec.components, step);
  },
};

export function applyLocally(
  choose: (properties: Fields) => Component[],
  step: StepSpec,
  { isHasty = false } = {},
): StepAction {
  return {
    components: choose(fixedProperties(step)),
    instances: async (_, properties) =>
      choose(properties).map((component) => ({ component, cluster: LOCAL, clusterLabel: '' })),
    run: (tools) => deliverInOrder(tools, { isHasty }),
  };
}
