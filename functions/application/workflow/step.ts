import type { App, Component } from '../kinds.ts';
import type { Clusters, Definitions, Instance, Unsupported } from '../model.ts';
import type { Policies } from '../policies/index.ts';
import type { GivenWorkflow } from '../source.ts';

/** What a step is planned from. */
export interface Blueprint {
  app: App;
  given: GivenWorkflow | undefined;
  policies: Policies;
  definitions: Definitions;
}

/** How far one instance got. */
export type Delivered =
  { state: 'healthy' } | { state: 'waiting'; why?: string | undefined } | { state: 'failed'; error: unknown };

export interface StepTools {
  /** The step's own, as its `instances` gave them. */
  instances: Instance[];
  /** Applies an instance as far as its health allows. Calls made together, by any steps, are served as one batch. */
  deliver(instance: Instance): Promise<Delivered>;
}

export type StepResult = { state: 'succeeded' } | { state: 'waiting'; message: string };

export interface StepAction {
  /** What it delivers, after overrides. */
  components: Component[];
  /** Those components in their places. */
  instances(clusters: Clusters): Promise<Instance[]>;
  /** Called on every pass until it has succeeded, so it must be safe to repeat. It fails by throwing. */
  run(tools: StepTools): Promise<StepResult>;
}

/** To add a type, write its file in steps/ and list it in plan.ts. */
export interface StepType {
  /** Is given unchecked properties. */
  unsupported?(properties: Record<string, unknown>, path: string, app: App): Unsupported[];
  /** Pure. Throws `ApplicationError` for properties that are wrong. */
  plan(properties: unknown, path: string, blueprint: Blueprint): StepAction;
}

export interface PlannedStep extends StepAction {
  name: string;
  type: string;
  /** The steps that must succeed first, for whatever reason. */
  after: string[];
}

export interface Workflow {
  mode: { steps: string; subSteps: string };
  steps: PlannedStep[];
}
