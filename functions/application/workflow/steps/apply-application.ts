import type { Component } from '../../kinds.ts';
import { LOCAL } from '../../model.ts';
import { deliverInOrder } from '../in-order.ts';
import type { StepAction, StepType } from '../step.ts';

export const applyApplication: StepType = {
  plan: (_, { app }) => applyLocally(app.spec.components),
};

export function applyLocally(components: Component[], { isHasty = false } = {}): StepAction {
  return {
    components,
    instances: async () => components.map((component) => ({ component, cluster: LOCAL, clusterLabel: '' })),
    run: (tools) => deliverInOrder(tools, { isHasty }),
  };
}
