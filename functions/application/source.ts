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

export function sourceOf(app: App): Source {
  const { workflow } = app.spec;
  return { app, policies: policiesOf(app), workflow: workflow && { ...workflow, path: 'spec.workflow' } };
}
