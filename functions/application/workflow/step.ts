import type { ObjectKey } from 'zeroloop';
import type { Path } from '../cue/index.ts';
import type { Dispatcher } from '../dispatch/index.ts';
import type { App, Component } from '../kinds.ts';
import type { Clusters, Definitions, Instance, Rendered } from '../model.ts';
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
  /** Reports a mistake that KubeVela passes over, and that planning can too. */
  doubt(message: string): void;
  /** Its expressions read `parameter`, so any property may have a use. */
  readsParameter: boolean;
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
  | {
      state: 'waiting';
      message: string;
      /** The Application that it waits for. */
      awaits?: ObjectKey;
    };

/** Holds a step until someone resumes it, or for a time. */
export interface Gate {
  message: string;
  durationMs?: number | undefined;
}

export interface StepAction {
  /** What it delivers, after overrides. Where inputs decide that, all that it may deliver. */
  components?: Component[];
  /** The keys of the components that it delivers in copies, by their names. */
  replicas?: Map<string, string[]>;
  /** Those components in their places. Like `gate`, it is given the properties with the inputs filled in. */
  instances?(clusters: Clusters, properties: Fields): Promise<Instance[]>;
  gate?: ((properties: Fields) => Gate) | undefined;
  /** Called on every pass until it has succeeded, so it must be safe to repeat. It fails by throwing. */
  run?(tools: StepTools): Promise<StepResult>;
}

/** To add a type, write its file in steps/ and list it in steps/index.ts. */
export interface StepType {
  /** Its inputs go into its component and not into its properties, and it takes over that component's inputs and outputs. */
  fillsComponent?: boolean;
  hasSubSteps?: boolean;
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
  /** The steps whose outputs it takes. */
  givers: string[];
  /** The steps that must have ended first, for whatever reason. */
  after: string[];
}

export interface Workflow {
  mode: { steps: string; subSteps: string };
  steps: PlannedStep[];
  /** Mistakes that KubeVela passes over, such as a misspelt property. */
  doubts: string[];
}

/** Its properties are whole only once its inputs are known. */
export function isFilled({ inputs }: Pick<StepSpec, 'inputs'>): boolean {
  return inputs.some(({ into }) => into);
}

/** Each step followed by its sub-steps. It serves plans and statuses alike. */
export function flattened<T extends { subSteps?: T[] | undefined }>(steps: T[] = []): T[] {
  return steps.flatMap((step) => [step, ...(step.subSteps ?? [])]);
}
