import type { Context, ObjectKey } from 'zeroloop';
import { specOf } from '../definitions/index.ts';
import type { App } from '../kinds.ts';
import type { Instance, ServiceHealth } from '../model.ts';
import { openCourier } from './courier.ts';
import type { Advance } from './engine.ts';
import { review } from './review.ts';
import { hasSucceeded, type WorkflowStatus } from './run.ts';
import type { WorkflowTools } from './runner.ts';
import { deliveredInstances, instanceKey, withReports } from './services.ts';
import { Statuses } from './statuses.ts';
import { flattened, isFilled, type PlannedStep, type Workflow } from './step.ts';
import type { Values } from './values/index.ts';

export interface Progress {
  /** As last read or written: its status holds `run`. */
  stored: App;
  run: WorkflowStatus;
  services: ServiceHealth[];
}

export interface Advanced extends Advance {
  services: ServiceHealth[];
  /** Why components that were delivered earlier could not be judged. */
  reviewErrors: unknown[];
  /** The Applications that its steps wait for. */
  awaited: ObjectKey[];
}

/** Runs the steps that are ready, and judges again what earlier passes delivered. */
export async function runWorkflow(
  workflow: Workflow,
  before: Progress,
  tools: WorkflowTools,
  context: Context,
): Promise<Advanced> {
  const { app, clusters } = tools;
  const phases = new Map(flattened(before.run.steps).map(({ name, phase }) => [name, phase]));
  const steps = flattened(workflow.steps).filter(({ name }) => phases.get(name) !== 'skipped');
  const isDone = ({ name }: PlannedStep): boolean => phases.get(name) === 'succeeded' || hasSucceeded(before.run);
  const [done, notDone] = [steps.filter(isDone), steps.filter((step) => !isDone(step))];

  let values: Promise<Values> | undefined;
  const openValues = (): Promise<Values> => {
    values ??= import('./values/index.ts').then(({ Values }) => new Values(before.stored, before.run, tools, context));
    return values;
  };

  const placed = new Map<PlannedStep, Promise<Instance[]>>();
  async function place(step: PlannedStep, statuses?: Statuses): Promise<Instance[]> {
    if (!step.instances) return [];
    if (!isFilled(step)) return step.instances(clusters, step.properties);
    const known = statuses ?? new Statuses(workflow, before.run.steps, '');
    return step.instances(clusters, await (await openValues()).propertiesOf(step, known));
  }
  function instancesOf(step: PlannedStep, statuses?: Statuses): Promise<Instance[]> {
    const instances = placed.get(step) ?? place(step, statuses);
    placed.set(step, instances);
    return instances;
  }
  // A step that cannot be placed says so when its turn comes. Nor can one be placed before its inputs are known.
  const allOf = async (some: PlannedStep[]): Promise<Instance[]> =>
    (await Promise.all(some.map((step) => instancesOf(step).catch(() => [])))).flat();
  const [earlier, upcoming] = await Promise.all([allOf(done), allOf(notDone.filter((step) => !isFilled(step)))]);

  const courier = openCourier(tools, upcoming, openValues);
  const awaited: ObjectKey[] = [];
  const scene = { run: before.run, tools, context, courier, instancesOf, openValues, awaited };
  const advanced = before.run.finished
    ? { run: before.run, isCutShort: false }
    : await (await import('./runner.ts')).runSteps(workflow, scene);
  const run = { ...advanced.run, contextBackend: (await values)?.backend ?? before.run.contextBackend };

  const isHealthManaged = [...tools.definitions.policies.values()].some((policy) => specOf(policy).manageHealthCheck);
  // A later step that delivers to the same place has the last word.
  const superseded = new Set(
    [...courier.reports.keys(), ...(hasSucceeded(run) ? [] : upcoming)].map((one) => instanceKey(app, one)),
  );
  const toReview = deliveredInstances(app, before.services, { planned: earlier, steps: done }).filter(
    (instance) => !isHealthManaged && !advanced.isCutShort && !superseded.has(instanceKey(app, instance)),
  );
  const reviewErrors = await review(toReview, courier, openValues);
  // KubeVela's controller carries the entries of one run into the next, also those of components that have gone.
  const isKnown = ({ name }: ServiceHealth): boolean =>
    earlier.some(({ component }) => component.name === name) ||
    steps.some(({ components }) => components.some((component) => component.name === name));
  const kept = hasSucceeded(run) && !before.run.finished ? before.services.filter(isKnown) : before.services;
  return { ...advanced, run, services: withReports(app, kept, courier.reports), reviewErrors, awaited };
}
