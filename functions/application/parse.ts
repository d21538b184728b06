import type { Context } from 'zeroloop';
import { isAutoUpdated, isRefObjects, resolveDefinitions, type Wanted } from './definitions/index.ts';
import { AUTO_UPDATE } from './definitions/names.ts';
import type { App } from './kinds.ts';
import { ApplicationError, type Definitions, type Unsupported } from './model.ts';
import { type Policies, parsePolicies } from './policies/index.ts';
import { publishedSnapshot, requireWellFormed } from './published.ts';
import type { Named } from './references/named.ts';
import { Unavailable } from './references/reading.ts';
import { refusalMessage, typesUsed, unsupportedInSpec, unsupportedTypes } from './refusal.ts';
import { policiesByReference, type Source, sourceOf } from './source.ts';
import { PUBLISH_VERSION, publishedVersionOf } from './tracking/ownership.ts';
import { latestReader, type ReadLatest } from './tracking/revisions.ts';
import { definitionsIn, hasSameSource, type References, type Snapshot } from './tracking/snapshot.ts';
import { isSameSpec } from './tracking/spec.ts';
import { planWorkflow } from './workflow/plan.ts';
import type { Blueprint, Workflow } from './workflow/step.ts';

export class Refusal extends ApplicationError {}

export interface Parsed extends Blueprint {
  workflow: Workflow;
  /** The objects that the spec names, as a revision holds them. */
  references: References;
  readLatest: ReadLatest;
}

/**
 * Checks all that can be known without rendering, and writes nothing of the Application's. A `Refusal` comes before any
 * other error, since what we lack can make a good Application look wrong.
 */
export async function parse(live: App, context: Context): Promise<Parsed> {
  const readLatest = latestReader(live, context);
  const published = await publishedSnapshot(live, readLatest);
  const app = { ...live, spec: published ? published.application?.spec : live.spec } as App;
  if (publishedVersionOf(app)) requireWellFormed(app.spec);
  /** The latest revision, provided that the spec is still its. */
  async function unchanged(): Promise<Snapshot | undefined> {
    const snapshot = (await readLatest())?.snapshot;
    return isSameSpec(snapshot?.application?.spec, app.spec) ? snapshot : undefined;
  }

  const { source, references, mistakes } = await readSource(app, published, context);
  async function attempt<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ApplicationError)) throw error;
      mistakes.push(error);
      return undefined;
    }
  }
  if (publishedVersionOf(app) && isAutoUpdated(app)) {
    mistakes.push(new ApplicationError(`metadata.annotations: give either ${PUBLISH_VERSION} or ${AUTO_UPDATE}`));
  }

  const policies = await attempt(() => parsePolicies(source.policies));
  const uses = typesUsed(source, policies);
  const typesOf = (group: keyof Definitions): string[] => uses.filter(({ of }) => of === group).map(({ type }) => type);
  const wanted: Wanted = {
    components: typesOf('components'),
    traits: typesOf('traits'),
    policies: typesOf('policies'),
  };
  let copies: Promise<Definitions> | undefined;
  const read = (): Promise<Definitions> => {
    copies ??= unchanged().then((snapshot) => definitionsIn(snapshot ?? {}, wanted));
    return copies;
  };
  const definitions = await attempt(() => resolveDefinitions(app, wanted, context, { read, isBinding: !!published }));

  // What costs calls, and what KubeVela passes over, is looked for only in what is not deployed yet.
  const deployed = await unchanged();
  const isNew = !deployed || !hasSameSource(deployed, { application: app, ...references });
  const unsupported = [
    ...unsupportedInSpec(source),
    ...unsupportedTypes(uses, definitions),
    ...(policies && isNew ? await unsupportedInCluster(source, policies, context) : []),
  ];
  if (unsupported.length > 0) throw new Refusal(refusalMessage(unsupported));
  if (!policies || !definitions || mistakes.length > 0) {
    const Mistake = mistakes.some((mistake) => mistake instanceof Unavailable) ? Unavailable : ApplicationError;
    throw new Mistake(mistakes.map(({ message }) => message).join('; '));
  }

  const blueprint = { app, given: source.workflow, policies, definitions };
  const parsed = { ...blueprint, workflow: planWorkflow(blueprint), references, readLatest };
  const { doubts } = parsed.workflow;
  if (isNew && doubts.length > 0) throw new ApplicationError(doubts.join('; '));
  if (!typesOf('components').some(isRefObjects)) return parsed;
  return (await import('./references/referred.ts')).withReferredObjects(parsed, published, context);
}

async function readSource(app: App, published: Snapshot | undefined, context: Context): Promise<Named> {
  const source = sourceOf(app);
  if (!app.spec.workflow?.ref && policiesByReference(source).size === 0)
    return { source, references: {}, mistakes: [] };
  return (await import('./references/named.ts')).readNamed(source, published, context);
}

async function unsupportedInCluster(source: Source, policies: Policies, context: Context): Promise<Unsupported[]> {
  const redefined = await (await import('./workflow/redefined.ts')).redefinedSteps(source, policies, context);
  if (!policies.builtIn.some(({ effects }) => effects.place)) return redefined;
  const { usesOfManagedClusters } = await import('./references/managed-clusters.ts');
  return [...redefined, ...(await usesOfManagedClusters(policies, context))];
}
