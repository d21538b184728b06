import {
  FINALIZER,
  InspectPlan,
  InspectRule,
  InspectTask,
  PLAN_LABEL,
  PREFIX,
} from '../../../functions/inspect-plan/kinds.ts';
import { edit, editStatus, MINUTE, ownedBy, remove, scenariosOf, settle, skip, steps } from '../support.ts';

const FIRST = 'audit-20810115-12-00';
const uses = (rule) => ({ ruleNames: [{ name: rule }] });
const addRule = (name, metadata) => (world) =>
  world.api.create(InspectRule, { metadata: { name, ...metadata }, spec: {} });
const addPlan = (spec, metadata) => (world) =>
  world.api.create(InspectPlan, {
    metadata: { name: 'audit', ...metadata },
    spec: { schedule: '*/10 * * * *', maxTasks: 1, ...uses('kernel'), ...spec },
  });
const finish = (world) => editStatus(world, InspectTask, FIRST, { status: 'Succeeded' });
const removePlan = (world) => remove(world, InspectPlan, 'audit');
const running = steps(addRule('kernel'), addPlan(), settle);

export const inspectPlan = scenariosOf(
  'inspect-plan',
  {},
  {
    create: { before: steps(addRule('kernel'), settle), change: addPlan(), newer: steps(settle, finish) },
    // It moves to another rule as the next slot falls due, and the first task is trimmed.
    update: {
      before: steps(addRule('files'), running),
      change: steps(finish, (world) => edit(world, InspectPlan, 'audit', { spec: uses('files') }), skip(10 * MINUTE)),
      newer: steps(settle, (world) => edit(world, InspectPlan, 'audit', { spec: uses('kernel') })),
    },
    delete: { before: running, change: removePlan, newer: steps(settle, addPlan({ suspend: true })) },
    // KubeEye's controller ran it once, and its count has drifted.
    takeover: {
      async change(world) {
        await addRule('kernel', { annotations: { [`${PREFIX}join-plan-num`]: '3' } })(world);
        const plan = await addPlan({}, { finalizers: [FINALIZER], labels: { [`${PREFIX}kernel`]: 'kernel' } })(world);
        await world.api.create(InspectTask, {
          metadata: { name: FIRST, labels: { [PLAN_LABEL]: 'audit' }, ownerReferences: ownedBy(plan) },
          spec: uses('kernel'),
        });
        await editStatus(world, InspectPlan, 'audit', {
          lastScheduleTime: '2081-01-15T12:00:00Z',
          lastTaskName: FIRST,
          TaskNames: [{ name: FIRST, taskStatus: 'Pending' }],
        });
      },
      newer: steps(settle, removePlan),
    },
  },
);
