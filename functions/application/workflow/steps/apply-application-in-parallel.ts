import { expectNoProperties } from '../properties.ts';
import type { StepAction, StepType } from '../step.ts';
import { applyLocally } from './apply-application.ts';

export const applyApplicationInParallel: StepType = {
  plan(step, { app }): StepAction {
    expectNoProperties(step);
    return applyLocally(() => app.spec.components, step, { isHasty: true });
  },
};
