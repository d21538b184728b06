// Turns the spec into steps. Pure.
import { parseDuration } from 'zeroloop';
import type { Component, Step } from '../kinds.ts';
import { ApplicationError, type Unsupported } from '../model.ts';
import { type Source, stepsWithPaths } from '../source.ts';
import { checkComponents } from './components.ts';
import { generateSteps, idlePolicies } from './generate.ts';
import { orderSteps } from './order.ts';
import type { Blueprint, PlannedStep, StepSpec, Workflow } from './step.ts';
import { STEP_TYPES } from './steps/index.ts';
import { checkExpression, inputsOf, outputsOf, unsupportedImports } from './values/declared.ts';

const MODES = ['DAG', 'StepByStep'];

export function unsupportedSteps({ app, workflow }: Source): Unsupported[] {
  return [
    ...app.spec.components.flatMap((component, at) => unsupportedInOutputs(component, `spec.components[${at}]`)),
    ...stepsWithPaths(workflow).flatMap(([step, path]) => unsupportedInStep(step, path)),
  ];
}

function unsupportedInStep(step: Step, path: string): Unsupported[] {
  return [
    ...(STEP_TYPES.has(step.type) ? [] : [{ path: `${path}.type`, what: step.type }]),
    ...(step.if ? unsupportedImports(step.if, `${path}.if`) : []),
    ...unsupportedInOutputs(step, path),
  ];
}

function unsupportedInOutputs({ outputs = [] }: Step | Component, path: string): Unsupported[] {
  return outputs.flatMap(({ valueFrom }, at) => unsupportedImports(valueFrom, `${path}.outputs[${at}].valueFrom`));
}

export function planWorkflow(blueprint: Blueprint): Workflow {
  const { app, given } = blueprint;
  checkComponents(app);
  const doubts = given?.steps?.length ? [] : idlePolicies(blueprint);
  const path = given?.path ?? 'spec.workflow';
  const mode = {
    steps: checkedMode(given?.mode?.steps || (given ? 'StepByStep' : 'DAG'), `${path}.mode.steps`),
    subSteps: checkedMode(given?.mode?.subSteps || 'DAG', `${path}.mode.subSteps`),
  };

  function planList(
    steps: Step[],
    listPath: string,
    listMode: string,
    group?: { name: string; at: number },
  ): PlannedStep[] {
    const names = steps.map(({ name }, at) => name || (group ? `step-${group.at}-${at}` : `step-${at}`));
    return steps.map((step, at) => {
      const [name = '', stepPath] = [names[at], `${listPath}[${at}]`];
      const isGroup = STEP_TYPES.get(step.type)?.hasSubSteps;
      if (isGroup && group) throw new ApplicationError(`${stepPath}.type: a group cannot be inside another`);
      if (!isGroup && step.subSteps?.length) {
        throw new ApplicationError(`${stepPath}.subSteps: only a step-group has sub-steps`);
      }
      if (!isGroup && step.mode) doubts.push(`${stepPath}.mode: only a step-group has a mode`);
      const subMode = checkedMode(step.mode || mode.subSteps, `${stepPath}.mode`);
      return {
        ...planStep(step, { name, path: stepPath, doubt: (message) => doubts.push(message) }, blueprint),
        group: group?.name,
        previous: listMode === 'StepByStep' ? names[at - 1] : undefined,
        subSteps: isGroup ? planList(step.subSteps ?? [], `${stepPath}.subSteps`, subMode, { name, at }) : undefined,
      };
    });
  }

  const steps = planList(given?.steps?.length ? given.steps : generateSteps(blueprint), `${path}.steps`, mode.steps);
  orderSteps(steps, app, `${path}.steps`);
  return { mode, steps, doubts };
}

function planStep(step: Step, place: Pick<StepSpec, 'name' | 'path' | 'doubt'>, blueprint: Blueprint): PlannedStep {
  const { path } = place;
  const type = STEP_TYPES.get(step.type);
  if (!type) throw new ApplicationError(`${path}.type: there is no step type "${step.type}"`);
  const [inputs, outputs] = [inputsOf(step, path), outputsOf(step, path)];
  const texts = [step.if, ...inputs.map(({ from }) => from), ...outputs.map(({ valueFrom }) => valueFrom)];
  const readsParameter = /\bparameter\b/.test(texts.join(' '));
  const spec = { ...place, properties: step.properties ?? {}, inputs, readsParameter };
  const { components = [], ...action } = type.plan(spec, blueprint);
  const condition = step.if?.trim() || undefined;
  if (condition) checkExpression(condition, `${path}.if`);
  const alias = spec.properties.name || spec.properties.component;
  const planned: PlannedStep = {
    ...spec,
    ...action,
    type: step.type,
    components,
    outputs,
    if: condition,
    timeoutMs: timeoutOf(step, path),
    alias: typeof alias === 'string' ? alias : undefined,
    dependsOn: step.dependsOn ?? [],
    needs: [],
    givers: [],
    after: [],
  };
  const [component] = components;
  return type.fillsComponent && component ? joined(planned, step, component, blueprint) : planned;
}

/** The step's inputs go into its component, and the component's outputs are the step's. */
function joined(planned: PlannedStep, step: Step, component: Component, { app }: Blueprint): PlannedStep {
  if (!step.inputs?.length && !component.inputs?.length && !component.outputs?.length) return planned;
  const path = `spec.components[${app.spec.components.indexOf(component)}]`;
  const inputs = [...planned.inputs, ...inputsOf(component, path)];
  const filled = { ...component, inputs: [...(step.inputs ?? []), ...(component.inputs ?? [])] };
  return {
    ...planned,
    inputs: inputs.map((input) => ({ ...input, into: undefined })),
    outputs: [...planned.outputs, ...outputsOf(component, path)],
    instances: async (...given) =>
      ((await planned.instances?.(...given)) ?? []).map((instance) =>
        step.inputs?.length ? { ...instance, component: filled } : instance,
      ),
  };
}

function timeoutOf({ timeout }: Step, path: string): number | undefined {
  if (!timeout) return undefined;
  const ms = parseDuration(timeout) ?? 0;
  if (ms <= 0) throw new ApplicationError(`${path}.timeout: must be a duration above zero, such as 90s or 1h30m`);
  return ms;
}

function checkedMode(mode: string, path: string): string {
  if (!MODES.includes(mode)) throw new ApplicationError(`${path}: must be ${MODES.join(' or ')}`);
  return mode;
}
