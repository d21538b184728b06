import type { StepType } from '../step.ts';
import { applyLocally } from './apply-application.ts';

export const applyApplicationInParallel: StepType = {
  plan: (_, { app }) => applyLocally(app.spec.components, { isHasty: true }),
};
