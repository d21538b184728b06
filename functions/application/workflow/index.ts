import type { Context } from 'zeroloop';
import { specOf } from '../definitions/index.ts';
import type { Clusters, Instance, ServiceHealth } from '../model.ts';
import { type DeliveryTools, openDelivery, type Report } from './delivery.ts';
import { advance, type WorkflowStatus } from './engine.ts';
import { deliveredInstances, serviceKey, withReports } from './services.ts';
import type { PlannedStep, Workflow } from './step.ts';

export interface Progress {
  run: WorkflowStatus;
  services: ServiceHealth[];
}

export interface Advanced extends Progress {
  /** Steps are ready, but the pass has no time left for them. */
  isCutShort: boolean;
  /** Why components that were delivered earlier could not be judged. */
  reviewErrors: unknown[];
}

/** The share of the deadline after which no further wave starts, so that progress is saved. */
const WORKING_SHARE = 0.6;

/** Runs the steps that are ready, and judges again what earlier passes delivered. */
export async function runWorkflow(
  workflow: Workflow,
  before: Progress,
  tools: DeliveryTools & { clusters: Clusters },
  context: Context,
): Promise<Advanced> {
  const { app, clusters } = tools;
  const succeeded = new Set(before.run.steps?.filter(({ phase }) => phase === 'succeeded').map(({ name }) => name));
  const isDone = ({ name }: PlannedStep): boolean => succeeded.has(name) || before.run.status === 'succeeded';

  const placed = new Map(workflow.steps.map((step) => [step, step.instances(clusters)]));
  // A step that cannot be placed says so when its turn comes.
  const instancesOf = async (steps: PlannedStep[]): Promise<Instance[]> =>
    (await Promise.all(steps.map(async (step) => (await placed.get(step)?.catch(() => [])) ?? []))).flat();
  const [earlier, upcoming] = await Promise.all([
    instancesOf(workflow.steps.filter(isDone)),
    instancesOf(workflow.steps.filter((step) => !isDone(step))),
  ]);

  const delivery = openDelivery(tools, upcoming);
  const reports = new Map<Instance, Report>();
  const record = async (instance: Instance, work: Promise<Report>): Promise<Report> => {
    const report = await work;
    reports.set(instance, report);
    return report;
  };
  const { run, isCutShort } = await advance(workflow, before.run, {
    runId: `${app.metadata.uid}/${before.run.startTime}`,
    now: context.now,
    hasTime: () => +context.deadline - +context.clock() > context.settings.deadlineMs * (1 - WORKING_SHARE),
    run: async (step) =>
      step.run({
        instances: (await placed.get(step)) ?? [],
        deliver: (instance) => record(instance, delivery.deliver(instance)),
      }),
  });

  const isHealthManaged = [...tools.definitions.policies.values()].some((policy) => specOf(policy).manageHealthCheck);
  // A later step that delivers to the same place has the last word.
  const superseded = new Set(
    (run.status === 'succeeded' ? [...reports.keys()] : upcoming).map((one) => serviceKey(app, one)),
  );
  const components = workflow.steps.filter(isDone).flatMap((step) => step.components);
  const toReview = deliveredInstances(app, before.services, { planned: earlier, components }).filter(
    (instance) => !isHealthManaged && !isCutShort && !superseded.has(serviceKey(app, instance)),
  );
  const reviews = await Promise.all(toReview.map((instance) => record(instance, delivery.review(instance))));
  const reviewErrors = reviews.flatMap((report) => (report.state === 'failed' ? [report.error] : []));
  return { run, services: withReports(app, before.services, reports), isCutShort, reviewErrors };
}
