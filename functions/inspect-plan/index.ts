import {
  type Api,
  defineFunction,
  done,
  isDnsSubdomain,
  isRecord,
  type KubeObject,
  type ObjectKey,
  watch,
} from 'zeroloop';
import { FINALIZER, InspectPlan, InspectRule, InspectTask, namesIn, PLAN_LABEL } from './kinds.ts';
import { reconcile } from './reconcile.ts';
import { followRule, recountAllRules, unlinkRules } from './rules.ts';
import { stemOf } from './tasks.ts';

export default defineFunction({
  name: 'inspect-plan',
  for: InspectPlan,
  watches: [
    watch(InspectTask.unchecked, async ({ key, object }, { api }) => inline(await plansOfTask(api, key.name, object))),
    watch(InspectRule, async ({ key, object }, { api }) => inline(await followRule(api, key.name, object))),
  ],
  permissions: [
    { kind: InspectPlan, subresource: 'status', verbs: ['patch'] },
    // Needed to set blockOwnerDeletion on a task.
    { kind: InspectPlan, subresource: 'finalizers', verbs: ['update'] },
    { kind: InspectTask, verbs: ['list', 'create', 'delete'] },
    { kind: InspectRule, verbs: ['list', 'patch'] },
  ],
  // Its task controller writes a plan's status under the same manager, so no field gives the plan controller away.
  predecessor: {
    name: "KubeEye's plan controller",
    mend: 'Hand each plan over (spec.suspend and zeroloop.dev/ignore-suspend), and leave the rest out with ZEROLOOP_SELECTOR.',
    images: ['kubeeye-controller'],
    spares: ({ spec }) => isRecord(spec) && spec.suspend === true,
  },
  reconcile,
  finalizer: {
    name: FINALIZER,
    async cleanUp(plan, { api }) {
      await unlinkRules(api, plan.metadata.name, plan);
      return done();
    },
  },
  // Another plan's recount may have counted this one before it had its finalizer.
  gone: ({ name }, { api }) => unlinkRules(api, name),
  sweep: {
    async leftovers(context) {
      await recountAllRules(context);
      return [];
    },
  },
});

/** A task that is gone, or has lost its label, leads to the plans that still list it. */
async function plansOfTask(api: Api, name: string, task: KubeObject | undefined): Promise<ObjectKey[]> {
  const labelled = task?.metadata.labels?.[PLAN_LABEL];
  if (labelled && isDnsSubdomain(labelled)) return [{ name: labelled }];

  // Trying the plan that the name suggests spares every trimmed task a list of all plans.
  const stem = stemOf(name);
  if (stem && isDnsSubdomain(stem) && (await api.get(InspectPlan.unchecked, { name: stem }))) return [{ name: stem }];

  const plans: ObjectKey[] = [];
  for await (const { metadata, status } of api.each(InspectPlan.unchecked)) {
    if (namesIn(status, 'TaskNames').has(name)) plans.push({ name: metadata.name });
  }
  return plans;
}

/** A single plan is reconciled in the same request, without a trip through the Broker. */
function inline(plans: ObjectKey[]): ObjectKey | ObjectKey[] | undefined {
  return plans.length > 1 ? plans : plans[0];
}
