// A WorkflowStepDefinition beside an Application takes the place of KubeVela's own of that name. Ours would do something else.
import type { Context } from 'zeroloop';
import { systemNamespace, WorkflowStepDefinition } from '../definitions/kinds.ts';
import type { Unsupported } from '../model.ts';
import type { Policies } from '../policies/index.ts';
import { readIfServed } from '../references/reading.ts';
import { type Source, stepsWithPaths } from '../source.ts';
import { generateSteps } from './generate.ts';
import { STEP_TYPES } from './steps/index.ts';

/** KubeVela reads no definition for these. */
const FIXED = ['apply-component', 'step-group', 'suspend'];

export async function redefinedSteps(
  { app, workflow }: Source,
  policies: Policies,
  context: Context,
): Promise<Unsupported[]> {
  const { namespace } = app.metadata;
  if (namespace === context.setting(systemNamespace)) return [];
  const steps = stepsWithPaths(
    workflow?.steps?.length ? workflow : { path: 'spec.workflow', steps: generateSteps({ app, policies }) },
  );
  const redefined = new Set<string>();
  for (const name of new Set(steps.map(([{ type }]) => type))) {
    if (!STEP_TYPES.has(name) || FIXED.includes(name)) continue;
    if (await readIfServed(context.api, WorkflowStepDefinition, { name, namespace })) redefined.add(name);
  }
  return steps
    .filter(([{ type }]) => redefined.has(type))
    .map(([{ type }, path]) => ({
      path: `${path}.type`,
      what: `${type} (a WorkflowStepDefinition in namespace ${namespace})`,
    }));
}
