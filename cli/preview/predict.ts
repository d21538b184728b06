// What one write would make of one object. The server knows only the real object, so a write to one that the preview
// has changed is put to it as the whole way from there, and a write to one that it lacks as a creation.
import { randomUUID } from 'node:crypto';
import type { ApiRequest } from '../../shared/api/cluster.ts';
import { ApiError } from '../../shared/api/errors.ts';
import { isRecord, isSameJson } from '../../shared/api/json.ts';
import type { KindNames, KubeObject, Metadata } from '../../shared/api/kind.ts';
import { timestamp } from '../../shared/time/timestamp.ts';
import { merged, patchBetween } from './merge.ts';
import { definesKind } from './served.ts';
import type { Store, Versions } from './store.ts';

export interface Attempt extends Versions {
  request: ApiRequest;
  store: Store;
  /** Sends a dry run. */
  ask(request: ApiRequest): Promise<KubeObject>;
  /** Whether the kind's status is a subresource. */
  hasStatus(): Promise<boolean>;
}

export interface Prediction {
  object: KubeObject;
  isEstimate?: boolean;
}

const Namespace: KindNames = { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces', namespaced: false };
const NO_IDENTITY = {
  metadata: {
    uid: null,
    resourceVersion: null,
    generation: null,
    creationTimestamp: null,
    deletionTimestamp: null,
    deletionGracePeriodSeconds: null,
    managedFields: null,
  },
};

/** For a create, or an apply that finds nothing. */
export async function predictNew(attempt: Attempt, body: object): Promise<Prediction> {
  const { request, store, real, ask } = attempt;
  const creation: ApiRequest = { ...request, verb: 'create', body, query: { ...request.query, force: undefined } };
  const namespace = request.kind.namespaced ? store.find(Namespace, { name: request.namespace ?? '' }) : undefined;
  const isNamespaceNew = namespace?.current && !namespace.real;
  try {
    if (!isNamespaceNew) {
      return { object: await ask(request.verb === 'apply' && !real ? { ...request, body } : creation) };
    }
    // Defaults and validation are the same in any namespace, though admission may not be.
    const elsewhere = merged(body, { metadata: { namespace: 'default' } });
    const answer = await ask({ ...creation, namespace: 'default', body: elsewhere });
    return estimate(request, merged(answer, { metadata: { namespace: request.namespace } }));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const isOnlyInTheWay = error.reason === 'AlreadyExists' && (real || isNamespaceNew);
    const isKindNew = error.isKindMissing && definesKind(store, request.kind);
    if (!isOnlyInTheWay && !isKindNew && !(isNamespaceNew && error.code === 403)) throw error;
  }
  const metadata = { uid: randomUUID(), generation: 1, creationTimestamp: timestamp(new Date()) };
  const status = (await attempt.hasStatus()) ? null : undefined;
  return estimate(request, merged(merged({} as KubeObject, body), { metadata, status }));
}

/** For a patch or an apply. Gives `current` itself if nothing would change. */
export async function predictUpdate(attempt: Attempt, current: KubeObject): Promise<Prediction> {
  const { request, real, ask } = attempt;
  if (current === real) {
    const object = await ask(request);
    return { object: isSameJson(comparable(object), comparable(real)) ? current : object };
  }
  const hasStatus = await attempt.hasStatus();
  const { object: answer, isEstimate = false } = await replay(attempt, current);
  const next = request.subresource
    ? { ...current, status: answer.status }
    : { ...answer, ...(hasStatus && { status: current.status }) };
  const { uid, resourceVersion, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds } = current.metadata;
  const spec = (object: KubeObject): object => merged(object, { metadata: null, status: hasStatus ? null : undefined });
  const generation = current.metadata.generation;
  const owners = (request.body as Partial<KubeObject>).metadata?.managedFields;
  const kept = {
    ...{ uid, resourceVersion, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds },
    generation: generation && generation + (isSameJson(spec(next), spec(current)) ? 0 : 1),
    managedFields: owners,
  };
  const object = merged(next, { metadata: kept });
  const isSame = isSameJson(merged(object, NO_IDENTITY), merged(current, NO_IDENTITY));
  return { object: isSame && !owners ? current : object, isEstimate };
}

/** The object with its deletion begun. Whether that ends it is for `isGone` to say. */
export async function predictDelete({ request, real, ask }: Attempt, current: KubeObject): Promise<Prediction> {
  const isReal = real?.metadata.uid === current.metadata.uid;
  const body = { ...request.body, preconditions: { uid: current.metadata.uid } };
  // The answer may be a Status.
  const answer: Partial<Metadata> = isReal ? (await ask({ ...request, body })).metadata : {};
  if (current.metadata.deletionTimestamp) return { object: current };
  const { generation, finalizers = [] } = current.metadata;
  const added = (answer.finalizers ?? []).filter((name) => !real?.metadata.finalizers?.includes(name));
  const metadata = {
    deletionTimestamp: timestamp(new Date()),
    deletionGracePeriodSeconds: answer.deletionGracePeriodSeconds ?? 0,
    generation: generation && generation + 1,
    finalizers: added.length > 0 ? [...finalizers, ...added] : undefined,
  };
  return { object: merged(current, { metadata }) };
}

export function isGone({ apiVersion, kind, metadata, spec }: KubeObject): boolean {
  const isNamespace = apiVersion === Namespace.apiVersion && kind === Namespace.kind;
  const isEmptying = isNamespace && isRecord(spec) && Array.isArray(spec.finalizers) && spec.finalizers.length > 0;
  const isHeld = isEmptying || Boolean(metadata.finalizers?.length) || Boolean(metadata.deletionGracePeriodSeconds);
  return metadata.deletionTimestamp !== undefined && !isHeld;
}

async function replay(attempt: Attempt, current: KubeObject): Promise<Prediction> {
  const { request, real, ask } = attempt;
  const body = merged(request.body ?? {}, NO_IDENTITY);
  const wanted = merged(merged(current, request.body ?? {}), NO_IDENTITY);
  if (real?.metadata.uid !== current.metadata.uid) {
    // A creation drops the status, so nothing can check it.
    if (request.subresource) return { object: wanted };
    return predictNew(attempt, wanted);
  }
  const base = merged(real, NO_IDENTITY);
  if (request.verb !== 'apply') return { object: await ask({ ...request, body: patchBetween(base, wanted) }) };
  // The server goes by who really owns each field, which the earlier write may have changed.
  return { object: merged(current, patchBetween(real, await ask({ ...request, body }))), isEstimate: true };
}

function estimate({ verb, query }: ApiRequest, object: KubeObject): Prediction {
  if (verb !== 'apply') return { object, isEstimate: true };
  const managedFields = [{ ...object.metadata.managedFields?.[0], manager: query?.fieldManager, operation: 'Apply' }];
  return { object: merged(object, { metadata: { managedFields } }), isEstimate: true };
}

/** The server does not store a write that would change only the times of `managedFields`. */
function comparable(object: KubeObject): object {
  const managedFields = object.metadata.managedFields?.map(({ time: _, ...entry }) => entry);
  return merged(object, { metadata: { managedFields } });
}
