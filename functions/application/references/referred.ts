// Finds the objects that `ref-objects` components copy. It only reads.
import { type Api, type Context, type Kind, messageOf, type NewObject } from 'zeroloop';
import { openClusters } from '../clusters/index.ts';
import { isRefObjects } from '../definitions/index.ts';
import { isOutage } from '../errors.ts';
import type { App } from '../kinds.ts';
import { ApplicationError, LOCAL } from '../model.ts';
import type { Parsed } from '../parse.ts';
import { keyOf, ownerOf } from '../tracking/ownership.ts';
import { type References, SELECTED_BY } from '../tracking/snapshot.ts';
import { refObjectsScope } from './kinds.ts';
import { portable } from './portable.ts';
import { Unavailable } from './reading.ts';
import { type BoundDefinition, type Selector, selectorsOf } from './selector.ts';

/** With `frozen`, no object is read. */
export async function withReferredObjects(
  parsed: Parsed,
  frozen: References | undefined,
  context: Context,
): Promise<Parsed> {
  const { app, definitions, references } = parsed;
  const clusters = openClusters(context);
  const selected = new Map<string, NewObject[]>();
  for (const selector of allSelectors(parsed)) {
    if (selected.has(selector.id)) continue;
    try {
      const objects = frozen
        ? await selectFrozen(selector, frozen.referredObjects ?? [], app, context.api)
        : await selectLive(selector, await clusters.api(checkedCluster(selector, app, context)), app, context);
      selected.set(selector.id, objects.map(portable));
    } catch (error) {
      if (selector.cluster === LOCAL && isOutage(error)) throw error;
      throw new Unavailable(`${selector.path}: ${messageOf(error)}`);
    }
  }

  const bind = ([type, definition]: [string, BoundDefinition]): [string, BoundDefinition] => [
    type,
    isRefObjects(type) ? { ...definition, selected } : definition,
  ];
  const referredObjects = [...selected].flatMap(([id, objects]) =>
    objects.map(({ metadata, ...object }) => ({
      ...object,
      metadata: { ...metadata, annotations: { ...metadata.annotations, [SELECTED_BY]: id } },
    })),
  );
  return {
    ...parsed,
    definitions: { ...definitions, components: new Map([...definitions.components].map(bind)) },
    references: { ...references, referredObjects },
  };
}

/** Those of the components as they are given, and as each override leaves them. */
function allSelectors({ app: { spec }, policies }: Parsed): Selector[] {
  const overridden = policies.builtIn.flatMap(({ effects, path }) => {
    try {
      return (effects.reshape?.(spec.components) ?? []).map(
        (one) => [one, `${path}: component "${one.name}"`] as const,
      );
    } catch (error) {
      // It builds on another override.
      if (error instanceof ApplicationError) return [];
      throw error;
    }
  });
  return [...spec.components.map((one, at) => [one, `spec.components[${at}]`] as const), ...overridden]
    .filter(([{ type }]) => isRefObjects(type))
    .flatMap(([component, path]) => selectorsOf(component, path));
}

function checkedCluster({ cluster, namespace }: Selector, app: App, context: Context): string {
  const scope = context.setting(refObjectsScope);
  if (scope !== 'global' && cluster !== LOCAL) throw outOfScope('another cluster');
  if (scope === 'namespace' && namespace && namespace !== app.metadata.namespace) throw outOfScope('another namespace');
  return cluster;
}

function outOfScope(what: string): Error {
  return new ApplicationError(`${refObjectsScope.variable} does not allow objects of ${what}`);
}

async function kindOf({ type, cluster }: Selector, api: Api): Promise<Kind> {
  const kind = await ('resource' in type ? api.discoverResource(type) : api.discover(type));
  if (kind) return kind;
  throw new ApplicationError(`cluster ${cluster} serves no ${Object.values(type).filter(Boolean).join(' in ')}`);
}

async function selectLive(selector: Selector, api: Api, app: App, context: Context): Promise<NewObject[]> {
  const { match, cluster } = selector;
  const kind = await kindOf(selector, api);
  if (!kind.namespaced && context.setting(refObjectsScope) === 'namespace') throw outOfScope('the whole cluster');
  const namespace = kind.namespaced ? (selector.namespace ?? app.metadata.namespace) : undefined;
  const found =
    'name' in match
      ? [await api.get(kind, { ...match, namespace })].flatMap((object) => object ?? [])
      : await api.list(kind, { ...match, namespace });
  if ('name' in match && found.length === 0) {
    const place = namespace ? `namespace ${namespace} of cluster ${cluster}` : `cluster ${cluster}`;
    throw new ApplicationError(`no ${kind.kind} "${match.name}" in ${place}`);
  }
  const own = found.find((object) => ownerOf(object) === keyOf(app));
  if (!own) return found;
  throw new ApplicationError(
    `${kind.kind} "${own.metadata.name}" is deployed by this Application, which would change or delete it`,
  );
}

/** KubeVela's controller does not note what it selected an object for, so its objects are selected again. */
async function selectFrozen(selector: Selector, frozen: NewObject[], app: App, api: Api): Promise<NewObject[]> {
  const { id, match } = selector;
  if (frozen.every(({ metadata }) => metadata.annotations?.[SELECTED_BY])) {
    return frozen.filter(({ metadata }) => metadata.annotations?.[SELECTED_BY] === id);
  }
  const { kind, namespaced } = await kindOf(selector, api);
  const namespace = namespaced ? (selector.namespace ?? app.metadata.namespace) : undefined;
  const isMatch = ({ metadata: { name, labels = {} } }: NewObject): boolean =>
    'name' in match ? name === match.name : Object.entries(match.labels).every(([key, value]) => labels[key] === value);
  return frozen.filter((object) => object.kind === kind && object.metadata.namespace === namespace && isMatch(object));
}
