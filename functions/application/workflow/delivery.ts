// Takes instances through rendering, dispatch and health, a batch at a time. It lasts for one pass.
import { readsContext } from '../cue/index.ts';
import { specOf, templateOf } from '../definitions/index.ts';
import type { Dispatcher } from '../dispatch/index.ts';
import { describe, isOutage, rethrowIfLostRace } from '../errors.ts';
import { checkHealth, type HealthOptions } from '../health/index.ts';
import {
  ApplicationError,
  type Instance,
  type Rendered,
  type RenderedObject,
  type ServiceHealth,
  type Stage,
} from '../model.ts';
import { type RenderInputs, renderComponents } from '../rendering/index.ts';
import { batching } from './batching.ts';
import type { Delivered } from './step.ts';

export type Report = Delivered & { service?: ServiceHealth | undefined; rendered?: Rendered };

export interface Delivery {
  /** Applies one stage after another, for as long as each is healthy. */
  deliver(instance: Instance): Promise<Report>;
  /** Judges one that an earlier pass delivered. */
  review(instance: Instance): Promise<Report>;
}

export type DeliveryTools = RenderInputs & HealthOptions & { dispatcher: Dispatcher };
type Reports = Map<Instance, Report>;

const STAGES: Stage[] = ['PreDispatch', 'DefaultDispatch', 'PostDispatch'];

/** `upcoming` are the instances that this pass may yet deliver. */
export function openDelivery(tools: DeliveryTools, upcoming: Instance[]): Delivery {
  const renders = new Map<Instance, Rendered>();
  let hasDelivered = false;

  async function render(needed: Instance[], ahead: Instance[], reports: Reports): Promise<Rendered[]> {
    if (needed.some((instance) => !renders.has(instance))) {
      const asked = [...new Set([...needed, ...ahead])].filter((instance) => !renders.has(instance));
      const results = await renderComponents(asked, tools);
      for (const [at, instance] of asked.entries()) {
        const result = results[at];
        if (result instanceof ApplicationError) reports.set(instance, { state: 'failed', error: result });
        else if (result) renders.set(instance, result);
      }
    }
    return needed.flatMap((instance) => renders.get(instance) ?? []);
  }

  return {
    deliver: inBatches(async (instances, reports) => {
      // A pass that gets to a second wave tends to get through many, so all that is left is rendered with it.
      const clusters = new Set(instances.map(({ cluster }) => cluster));
      const ahead = hasDelivered ? upcoming.filter(({ cluster }) => clusters.has(cluster)) : [];
      hasDelivered = true;
      await deliverStages(await render(instances, ahead, reports), tools, reports);
    }),
    review: inBatches(async (instances, reports) => review(await render(instances, [], reports), tools, reports)),
  };
}

/** A batch that fails as a whole is tried again cluster by cluster, so that an unreachable one holds up no other. */
function inBatches(work: (instances: Instance[], reports: Reports) => Promise<void>): Delivery['deliver'] {
  async function serve(instances: Instance[], reports: Reports): Promise<void> {
    const found: Reports = new Map();
    try {
      await work(instances, found);
      for (const instance of instances) reports.set(instance, found.get(instance) ?? { state: 'waiting' });
    } catch (error) {
      rethrowIfLostRace(error);
      const clusters = [...new Set(instances.map(({ cluster }) => cluster))];
      for (const instance of instances) {
        const named = isOutage(error) ? new Error(`cluster ${instance.cluster}: ${describe(error)}`) : error;
        reports.set(instance, { state: 'failed', error: named });
      }
      for (const name of clusters.length > 1 ? clusters : []) {
        const own = instances.filter(({ cluster }) => cluster === name);
        await serve(own, reports);
      }
    }
  }
  return batching(async (instances: Instance[]) => {
    const reports: Reports = new Map();
    await serve(instances, reports);
    return (instance): Report => reports.get(instance) ?? { state: 'waiting' };
  });
}

async function deliverStages(batch: Rendered[], tools: DeliveryTools, reports: Reports): Promise<void> {
  for (const [at, stage] of STAGES.entries()) {
    const due = batch
      .filter(({ instance }) => (reports.get(instance)?.state ?? 'healthy') === 'healthy')
      .filter((one) => hasStage(stage, one, tools));
    const applied = await apply(
      due,
      (one) => objectsOf(one).filter((object) => object.stage === stage),
      tools,
      reports,
    );
    // What is refused after the workload says nothing against the workload.
    await judge(stage === 'PostDispatch' ? due : applied, STAGES.slice(0, at + 1), tools, reports);
  }
}

/** What a trait makes from the workload's live status has to follow that status, so it is applied again. */
async function review(batch: Rendered[], tools: DeliveryTools, reports: Reports): Promise<void> {
  const followers = ({ instance, extras }: Rendered): RenderedObject[] =>
    extras.filter(({ stage, trait }) => {
      if (stage !== 'PostDispatch' || trait === undefined) return false;
      const definition = tools.definitions.traits.get(instance.component.traits?.[trait]?.type ?? '');
      return definition && readsContext(templateOf(specOf(definition)) ?? '', 'output');
    });
  const following = batch.filter((one) => followers(one).length > 0);
  await apply(following, followers, tools, reports);
  await judge(batch, STAGES, tools, reports);
}

/** Gives those that were applied. */
async function apply(
  batch: Rendered[],
  select: (one: Rendered) => RenderedObject[],
  { dispatcher }: DeliveryTools,
  reports: Reports,
): Promise<Rendered[]> {
  const errors = batch.length > 0 ? await dispatcher.dispatchEach('workflow', batch.map(select)) : [];
  for (const [at, { instance }] of batch.entries()) {
    const error = errors[at];
    if (!error) continue;
    const named = new ApplicationError(`component "${instance.component.name}": ${error.message}`);
    reports.set(instance, { state: 'failed', error: named });
  }
  return batch.filter((_, at) => !errors[at]);
}

async function judge(batch: Rendered[], stages: Stage[], tools: DeliveryTools, reports: Reports): Promise<void> {
  const services =
    batch.length > 0 ? await checkHealth(batch, { ...tools, stages, jobRun: tools.dispatcher.jobRun }) : [];
  for (const [at, rendered] of batch.entries()) {
    const { instance, waiting } = rendered;
    const service = services[at];
    const earlier = reports.get(instance);
    if (earlier?.state === 'failed') {
      reports.set(instance, { ...earlier, service });
      continue;
    }
    const why = stages.includes('PostDispatch') ? waiting?.[0]?.message : undefined;
    const isHealthy = stages.includes('DefaultDispatch')
      ? service?.healthy
      : service?.traits?.every(({ healthy, pending }) => healthy || pending);
    const isApplied = !waiting && STAGES.every((stage) => stages.includes(stage) || !hasStage(stage, rendered, tools));
    const found = { service, rendered };
    reports.set(
      instance,
      isHealthy && !why ? { state: 'healthy', ...found } : { state: 'waiting', why, isApplied, ...found },
    );
  }
}

function objectsOf({ workload, isWorkloadManaged, extras }: Rendered): RenderedObject[] {
  return workload && !isWorkloadManaged ? [workload, ...extras] : extras;
}

function hasStage(stage: Stage, { instance }: Rendered, { definitions }: DeliveryTools): boolean {
  if (stage === 'DefaultDispatch') return true;
  return (instance.component.traits ?? []).some(({ type }) => {
    const definition = definitions.traits.get(type);
    return definition && specOf(definition).stage === stage;
  });
}
