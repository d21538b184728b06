import type { StepType } from '../step.ts';
import { applyApplication } from './apply-application.ts';
import { applyApplicationInParallel } from './apply-application-in-parallel.ts';
import { applyComponent } from './apply-component.ts';
import { applyObject } from './apply-object.ts';
import { applyRemaining } from './apply-remaining.ts';
import { dependsOnApp } from './depends-on-app.ts';
import { deploy } from './deploy.ts';
import { export2config } from './export2config.ts';
import { export2secret } from './export2secret.ts';
import { printMessageInStatus } from './print-message-in-status.ts';
import { readObjectStep } from './read-object.ts';
import { stepGroup } from './step-group.ts';
import { suspend } from './suspend.ts';

export const STEP_TYPES = new Map<string, StepType>([
  ['apply-application', applyApplication],
  ['apply-application-in-parallel', applyApplicationInParallel],
  ['apply-component', applyComponent],
  ['apply-object', applyObject],
  ['apply-remaining', applyRemaining],
  ['depends-on-app', dependsOnApp],
  ['deploy', deploy],
  ['export2config', export2config],
  ['export2secret', export2secret],
  ['print-message-in-status', printMessageInStatus],
  ['read-object', readObjectStep],
  ['step-group', stepGroup],
  ['suspend', suspend],
]);
