import { expectNoProperties } from '../properties.ts';
import type { StepAction, StepType } from '../step.ts';

/** It does nothing itself: the engine runs its sub-steps, and they give it its state. */
export const stepGroup: StepType = {
  hasSubSteps: true,

  plan(step): StepAction {
    expectNoProperties(step);
    return {};
  },
};
