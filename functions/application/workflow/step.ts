import type { Path } from '../cue/index.ts';
import type { Dispatcher } from '../dispatch/index.ts';
import type { App, Component } from '../kinds.ts';
import type { Clusters, Definitions, Instance, Rendered, Unsupported } from '../model.ts';
import type { Policies } from '../policies/index.ts';
import type { GivenWorkflow } from '../source.ts';

export type Fields = Record<string, unknown>;

/** What a step is planned from. */
export interface Blueprint {
  app: App;
  given: GivenWorkflow | undefined;
  policies: Policies;
  definitions: Definitions;
}

export interface Input {
  from: string;
  /** Where the value goes. Without it, the value is only waited for. */
  into?: Path | undefined;
  /** Where it was declared, for messages. */
  path: string;
}

export interface Output {
  name: string;
  valueFrom: string;
  path: string;
}

/** A step as the user gave it. */
export interface StepSpec {
  name: string;
  path: string;
  /** Unchecked, and without what the inputs will fill in. */
  properties: Fields;
  inputs: Input[];
}

/** How far one instance got. */
export type Delivered =
  | { state: 'healthy'; rendered: Rendered }
  | {
      state: 'waiting';
      why?: string | undefined;
      /** No stage is left to apply: only health is missing. */
      isApplied?: boolean;
    }
  | { state: 'failed'; error: unknown };

export interface StepTools {
  app: App;
  /** With the inputs filled in, and so unchecked. */
  properties: Fields;
  /** The step's own, as its `instances` gave them. */
  instances: Instance[];
  clusters: Clusters;
  dispatcher: Pick<Dispatcher, 'dispatch'>;
  /** Applies an instance as far as its health allows. Calls made together, by any steps, are served as one batch. */
  deliver(instance: Instance): Promise<Delivered>;
  /** Evaluates the outputs of a delivered component, for the others in its place. */
  share(rendered: Rendered): Promise<void>;
  /** A CUE expression over `fields`. `path` starts its error. */
  evaluate(expression: string, fields: Fields, path: string): Promise<unknown>;
}

export type StepResult =
  | {
      state: 'succeeded';
      message?: string | undefined;
      /** What `outputs[].valueFrom` can read besides `parameter` and `context`. */
      fields?(): Promise<Fields> | Fields;
    }
  | { state: 'waiting'; message: string };

/** Holds a step until someone resumes it, or for a time. */
export interface Gate {
  message: string;
  durationMs?: number | undefined;
}

export interface StepAction {
  /** What it delivers, after overrides. */
  components?: Component[];
  /** The keys of the components that it delivers in copies, by their names. */
  replicas?: Map<string, string[]>;
  /** Those components in their places. */
  instances?(clusters: Clusters): Promise<Instance[]>;
  /** Is given the properties with the inputs filled in. */
  gate?: ((properties: Fields) => Gate) | undefined;
  /** Called on every pass until it has succeeded, so it must be safe to repeat. It fails by throwing. */
  run?(tools: StepTools): Promise<StepResult>;
}

/** To add a type, write its file in steps/ and list it in steps/index.ts. */
export interface StepType {
  /**
   * What `inputs[].parameterKey` points into. With `component`, the step also takes over that component's inputs and
   * outputs. Absent if planning needs all the properties.
   */
  fills?: 'properties' | 'component';
  hasSubSteps?: boolean;
  /** Is given unchecked properties. */
  unsupported?(properties: Fields, path: string): Unsupported[];
  /** Pure. Throws `ApplicationError` for properties that are wrong. */
  plan(step: StepSpec, blueprint: Blueprint): StepAction;
}

export interface PlannedStep extends StepAction, StepSpec {
  type: string;
  components: Component[];
  outputs: Output[];
  if?: string | undefined;
  timeoutMs?: number | undefined;
  /** Set for a group. */
  subSteps?: PlannedStep[] | undefined;
  /** The name of the group that it is in. */
  group?: string | undefined;
  /** Another name by which `dependsOn` and `if` know it: that of its component or object. */
  alias?: string | undefined;
  /** The step before it, where steps run in order. */
  previous?: string | undefined;
  /** As the user gave it. */
  dependsOn: string[];
  /** The steps that must have succeeded. */
  needs: string[];
  /** The steps that must have ended first, for whatever reason. */
  after: string[];
}

export interface Workflow {
  mode: { steps: string; subSteps: string };
  steps: PlannedStep[];
}

/** Each step followed by its sub-steps. It serves plans and statuses alike. */
export function flattened<T extends { subSteps?: T[] | undefined }>(steps: T[] = []): T[] {
  return steps.flatMap((step) => [step, ...(step.subSteps ?? [])]);
}
