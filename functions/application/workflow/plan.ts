// Turns the spec into steps and their order. Pure.
import type { App, Step } from '../kinds.ts';
import { ApplicationError, type Unsupported } from '../model.ts';
import { requireUniqueNames } from '../properties.ts';
import type { Source } from '../source.ts';
import { findCycle } from './cycles.ts';
import type { Blueprint, PlannedStep, StepType, Workflow } from './step.ts';
import { applyComponent } from './steps/apply-component.ts';
import { deploy } from './steps/deploy.ts';

const STEP_TYPES = new Map<string, StepType>([
  ['apply-component', applyComponent],
  ['deploy', deploy],
]);
const LACKING_FIELDS = ['if', 'timeout', 'inputs', 'outputs', 'subSteps', 'mode'] as const;
const MODES = ['DAG', 'StepByStep'];
const STEPS = 'spec.workflow.steps';

export function unsupportedSteps({ app, workflow }: Source): Unsupported[] {
  return (workflow?.steps ?? []).flatMap((step, at) => unsupportedInStep(step, `${workflow?.path}.steps[${at}]`, app));
}

function unsupportedInStep(step: Step, path: string, app: App): Unsupported[] {
  const type = STEP_TYPES.get(step.type);
  return [
    ...(type
      ? (type.unsupported?.(step.properties ?? {}, path, app) ?? [])
      : [{ path: `${path}.type`, what: step.type }]),
    ...LACKING_FIELDS.filter((field) => step[field]?.length).map((what) => ({ path: `${path}.${what}`, what })),
    ...(step.subSteps ?? []).flatMap((subStep, at) => unsupportedInStep(subStep, `${path}.subSteps[${at}]`, app)),
  ];
}

export function planWorkflow(blueprint: Blueprint): Workflow {
  const { app } = blueprint;
  checkDependencies(app);
  const mode = modeOf(blueprint);
  const given = blueprint.given?.steps ?? [];
  const steps = (given.length > 0 ? given : generateSteps(blueprint)).map((step, at): PlannedStep => {
    const type = STEP_TYPES.get(step.type);
    if (!type) throw new ApplicationError(`${STEPS}[${at}].type: there is no step type "${step.type}"`);
    const action = type.plan(step.properties, `${STEPS}[${at}]`, blueprint);
    return { ...action, name: step.name || `step-${at}`, type: step.type, after: step.dependsOn ?? [] };
  });
  requireUniqueNames(steps, STEPS);

  const ordered = steps.map((step, at) => ({ ...step, after: predecessorsOf(step, at, steps, mode.steps) }));
  const cycle = findCycle(new Map(ordered.map(({ name, after }) => [name, after])));
  if (cycle) throw new ApplicationError(`${STEPS}: these steps wait for each other: ${cycle.join(' -> ')}`);
  return { mode, steps: ordered };
}

function checkDependencies({ spec: { components } }: App): void {
  requireUniqueNames(components, 'spec.components');
  const edges = new Map(components.map(({ name, dependsOn = [] }) => [name, dependsOn]));
  for (const [at, { name, dependsOn }] of components.entries()) {
    const unknown = dependsOn?.find((needed) => !edges.has(needed));
    if (unknown === undefined) continue;
    throw new ApplicationError(`spec.components[${at}].dependsOn: "${name}" needs "${unknown}", which is no component`);
  }
  const cycle = findCycle(edges);
  if (cycle) throw new ApplicationError(`spec.components: dependsOn forms a cycle: ${cycle.join(' -> ')}`);
}

function modeOf({ given: workflow }: Blueprint): Workflow['mode'] {
  const mode = {
    steps: workflow?.mode?.steps || (workflow ? 'StepByStep' : 'DAG'),
    subSteps: workflow?.mode?.subSteps || 'DAG',
  };
  const wrong = Object.entries(mode).find(([, value]) => !MODES.includes(value));
  if (wrong) throw new ApplicationError(`spec.workflow.mode.${wrong[0]}: must be ${MODES.join(' or ')}`);
  return mode;
}

function generateSteps({ app, policies }: Blueprint): Step[] {
  const topologies = policies.builtIn.filter(({ effects }) => effects.place).map(({ name }) => name);
  const overrides = policies.builtIn.filter(({ type }) => type === 'override').map(({ name }) => name);
  const deployStep = (name: string, names: string[]): Step => ({
    name,
    type: 'deploy',
    properties: { policies: names },
  });
  if (topologies.length > 0) return topologies.map((name) => deployStep(`deploy-${name}`, [...overrides, name]));
  if (overrides.length > 0) return [deployStep('deploy', overrides)];
  return app.spec.components.map(({ name }) => ({ name, type: 'apply-component', properties: { component: name } }));
}

function predecessorsOf(step: PlannedStep, at: number, steps: PlannedStep[], mode: string): string[] {
  const unknown = step.after.find((needed) => !steps.some(({ name }) => name === needed));
  if (unknown !== undefined) throw new ApplicationError(`${STEPS}[${at}].dependsOn: there is no step "${unknown}"`);

  const neededComponents = step.components
    .flatMap(({ dependsOn = [] }) => dependsOn)
    .filter((needed) => !delivers(step, needed));
  const suppliers = neededComponents.flatMap((needed) => {
    // Where several steps deliver it, as to one cluster after another, the later ones are not meant.
    const earlier = steps.slice(0, at).filter((other) => delivers(other, needed));
    const found = earlier.length > 0 ? earlier : steps.filter((other) => delivers(other, needed));
    if (found.length > 0) return found;
    throw new ApplicationError(`step "${step.name}" depends on component "${needed}", which no step delivers`);
  });
  const previous = mode === 'StepByStep' && at > 0 ? steps.slice(at - 1, at) : [];
  return [...new Set([...step.after, ...[...suppliers, ...previous].map(({ name }) => name)])];
}

function delivers(step: PlannedStep, component: string): boolean {
  return step.components.some(({ name }) => name === component);
}
