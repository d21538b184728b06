import { application } from './scenarios/application/index.ts';
import { chaosSchedule } from './scenarios/chaos-schedule.ts';
import { inspectPlan } from './scenarios/inspect-plan.ts';
import { remedy } from './scenarios/remedy.ts';
import { work } from './scenarios/work.ts';

export const scenarios = [...remedy, ...chaosSchedule, ...inspectPlan, ...work, ...application];
