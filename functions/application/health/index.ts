import { type KubeObject, messageOf } from 'zeroloop';
import type { Cue } from '../cue/index.ts';
import type { App } from '../kinds.ts';
import {
  type Clusters,
  type Definitions,
  type JobRun,
  LOCAL,
  type Rendered,
  type RenderedObject,
  type ResourceRef,
  type Revision,
  type ServiceHealth,
  type Stage,
  shownType,
  type TraitHealth,
} from '../model.ts';
import { type HealthDefinition, readDefinition } from './definition.ts';
import { asCompleted } from './expired-job.ts';
import { applyRules, type Subject, type Verdict } from './rules.ts';
import { configurationVerdict, TERRAFORM_VERSIONS } from './terraform.ts';

export interface HealthOptions {
  app: App;
  revision: Pick<Revision, 'name'>;
  definitions: Pick<Definitions, 'components' | 'traits'>;
  clusters: Pick<Clusters, 'live'>;
  cue: Cue;
  isTracked(ref: ResourceRef): boolean;
  jobRun?(ref: ResourceRef): JobRun | undefined;
  /** The stages dispatched so far, of all components or of each. A trait of another is pending. Default: all. */
  stages?: Stage[] | ((rendered: Rendered) => Stage[]) | undefined;
}

const PENDING: Verdict = { healthy: false, pending: true, message: '⏳ Waiting for component to be healthy' };
const READS_AT_ONCE = 10;

/** One entry for each, in the same order. Whatever is wrong with an object or a rule is in the entry's message. */
export async function checkHealth(rendered: Rendered[], options: HealthOptions): Promise<ServiceHealth[]> {
  const found: (Subject | Verdict)[][] = [];
  const queue = rendered.entries();
  const work = async (): Promise<void> => {
    for (const [i, one] of queue) found[i] = await observe(one, options);
  };
  await Promise.all(Array.from({ length: READS_AT_ONCE }, work));
  const verdicts = await applyRules(found.flat(), options.cue);
  return rendered.map((one, i) => serviceOf(one, verdicts.splice(0, found[i]?.length), options));
}

/** The workload, then each trait: its verdict if that is plain already, or else what its rules need. */
function observe(rendered: Rendered, options: HealthOptions): Promise<(Subject | Verdict)[]> {
  const { app, revision, definitions } = options;
  const { workload, extras, isWorkloadManaged, instance } = rendered;
  const { name, type, properties, traits = [] } = instance.component;
  const stages = typeof options.stages === 'function' ? options.stages(rendered) : options.stages;
  const isDue = (stage: Stage): boolean => stages?.includes(stage) ?? true;

  async function subject(
    { status }: HealthDefinition,
    parameter: unknown,
    objects: RenderedObject[],
  ): Promise<Subject | Verdict> {
    const found = await Promise.all(objects.map((object) => read(refOf(object), options)));
    const expired = objects.filter(
      (object, i) => found[i] === missing(refOf(object)) && options.jobRun?.(refOf(object)),
    );
    const failed = expired.find((job) => options.jobRun?.(refOf(job)) === 'failed');
    if (failed) return { healthy: false, message: `Job "${refOf(failed).name}" failed, and has expired` };
    if (expired[0] && expired.length === objects.length) {
      return { healthy: true, message: `Job "${refOf(expired[0]).name}" has expired` };
    }
    const live = objects.map((object, i) => (expired.includes(object) ? asCompleted(object.manifest) : found[i]));
    const problem = live.find((object) => typeof object === 'string');
    if (problem) return { healthy: false, message: problem };
    const output = live[objects.findIndex(({ key }) => key === undefined)];
    const keyed = objects.flatMap(({ key }, i) => (key === undefined ? [] : [[key, live[i]]]));
    const outputs = keyed.length > 0 ? Object.fromEntries(keyed) : undefined;
    const context = { name, appName: app.metadata.name, appRevision: revision.name, parameter, output, outputs };
    return { rules: status, parameter, context };
  }

  async function ofWorkload(): Promise<Subject | Verdict> {
    const definition = readDefinition(definitions.components.get(type));
    if (!isDue('DefaultDispatch')) return { healthy: false };
    // It is never applied: the trait that manages it answers for it.
    if (isWorkloadManaged) return { healthy: true };
    if (definition.isTerraform && workload) return ofTerraform(refOf(workload), options);
    const own = extras.filter(({ trait }) => trait === undefined);
    return subject(definition, properties ?? {}, workload ? [workload, ...own] : own);
  }

  const ofTraits = traits.map((trait, position) => {
    if (rendered.waiting?.some((waiting) => waiting.trait === position)) return PENDING;
    const definition = readDefinition(definitions.traits.get(trait.type));
    const own = extras.filter((object) => object.trait === position);
    return isDue(own[0]?.stage ?? definition.stage) ? subject(definition, trait.properties ?? {}, own) : PENDING;
  });
  return Promise.all([ofWorkload(), ...ofTraits]);
}

async function ofTerraform(ref: ResourceRef, options: HealthOptions): Promise<Verdict> {
  let live: KubeObject | string = '';
  for (const apiVersion of TERRAFORM_VERSIONS) {
    live = await read({ ...ref, apiVersion }, options);
    if (live !== missing(ref)) break;
  }
  return typeof live === 'string'
    ? { healthy: false, message: live }
    : configurationVerdict(live, options.revision.name);
}

/** The live object, or why there is none to judge. */
async function read(ref: ResourceRef, { clusters, isTracked, jobRun }: HealthOptions): Promise<KubeObject | string> {
  if (!isTracked(ref)) return `${ref.kind} "${ref.name}" has not been applied`;
  try {
    const live = await clusters.live(ref);
    if (live?.metadata.deletionTimestamp && !jobRun?.(ref)) return `${ref.kind} "${ref.name}" is being deleted`;
    return live ?? missing(ref);
  } catch (error) {
    return `${ref.kind} "${ref.name}" cannot be read: ${messageOf(error)}`;
  }
}

function missing({ kind, name }: ResourceRef): string {
  return `${kind} "${name}" is not found`;
}

function refOf({ cluster, manifest: { apiVersion, kind, metadata } }: RenderedObject): ResourceRef {
  return { cluster, apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}

function serviceOf({ instance }: Rendered, verdicts: Verdict[], { app, definitions }: HealthOptions): ServiceHealth {
  const { component } = instance;
  const [workload = { healthy: false }, ...rest] = verdicts;
  const traits = (component.traits ?? []).map(
    ({ type }, i): TraitHealth => ({ type: shownType(type), healthy: false, ...rest[i] }),
  );
  const judged = traits.filter(({ pending }) => !pending);
  const message = workload.message ?? judged.find((trait) => trait.message)?.message;
  return {
    name: component.name,
    namespace: instance.namespace || (app.metadata.namespace ?? ''),
    ...(instance.clusterLabel && { cluster: instance.clusterLabel }),
    ...(instance.cluster !== LOCAL && { cluster: instance.cluster }),
    healthy: workload.healthy && judged.every(({ healthy }) => healthy),
    workloadHealthy: workload.healthy,
    workloadDefinition: readDefinition(definitions.components.get(component.type)).workload,
    ...(message && { message }),
    ...(workload.details && { details: workload.details }),
    ...(traits.length > 0 && { traits }),
  };
}
