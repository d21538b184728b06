// What an Application asks for, with all that it refers to read in.
import type { App, Step } from './kinds.ts';
import { type NamedPolicy, policiesOf } from './policies/index.ts';

export interface GivenWorkflow {
  /** Where it stands, for messages: `spec.workflow`, or a Workflow object. */
  path: string;
  mode?: { steps?: string | undefined; subSteps?: string | undefined } | undefined;
  steps?: Step[] | undefined;
}

export interface Source {
  /** With the spec that is in force. */
  app: App;
  policies: NamedPolicy[];
  workflow: GivenWorkflow | undefined;
}

/** Before any object that it names is read. */
export function sourceOf(app: App): Source {
  const { workflow } = app.spec;
  return { app, policies: policiesOf(app), workflow: workflow && { ...workflow, path: 'spec.workflow' } };
}

/** Each step followed by its sub-steps. */
export function stepsWithPaths(workflow: GivenWorkflow | undefined): [Step, string][] {
  return (workflow?.steps ?? []).flatMap((step, at): [Step, string][] => {
    const path = `${workflow?.path}.steps[${at}]`;
    return [
      [step, path],
      ...(step.subSteps ?? []).map((sub, index): [Step, string] => [sub, `${path}.subSteps[${index}]`]),
    ];
  });
}

/** The names that `deploy` steps use and the source's policies lack, each with the path of a use. */
export function policiesByReference({ policies, workflow }: Source): Map<string, string> {
  const uses = stepsWithPaths(workflow).flatMap(([{ type, properties }, path]) =>
    (type === 'deploy' && Array.isArray(properties?.policies) ? properties.policies : []).flatMap(
      (name, at): [string, string][] =>
        typeof name === 'string' ? [[name, `${path}.properties.policies[${at}]`]] : [],
    ),
  );
  return new Map(uses.filter(([name]) => !policies.some((policy) => policy.name === name)));
}
