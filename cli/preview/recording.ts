import type { ApiRequest, Cluster } from '../../shared/api/cluster.ts';
import { ApiError } from '../../shared/api/errors.ts';
import { type KubeObject, keyText, type Metadata } from '../../shared/api/kind.ts';
import { parseSelector } from '../../shared/runtime/selector.ts';
import type { DryRunCluster } from './dry-run.ts';
import { merged } from './merge.ts';
import { type Attempt, isGone, type Prediction, predictDelete, predictNew, predictUpdate } from './predict.ts';
import { definesKind, describe, hasStatusSubresource } from './served.ts';
import { idOf, type Store, type Versions } from './store.ts';

export interface Observer {
  /** Every object that is read or sent. */
  saw(object: unknown): void;
  /** How a write ended: refused, or not. */
  judged(id: string, refusal: string | undefined): void;
}

interface List {
  items: KubeObject[] | null;
  metadata?: { continue?: string };
}

/** Keeps writes in a store, and answers later reads from there. */
export class RecordingCluster implements Cluster {
  readonly #server: DryRunCluster;
  readonly #store: Store;
  readonly #observer: Observer;
  readonly #hasStatus = new Map<string, boolean>();

  constructor(server: DryRunCluster, store: Store, observer: Observer) {
    this.#server = server;
    this.#store = store;
    this.#observer = observer;
  }

  describe(path: string, signal?: AbortSignal): Promise<unknown> {
    return describe(this.#server, this.#store, path, signal);
  }

  async request(request: ApiRequest, signal?: AbortSignal): Promise<unknown> {
    // Copies, since a caller may change what it is given.
    if (request.verb === 'list') return structuredClone(await this.#list(request, signal));
    if (request.verb !== 'get') return structuredClone(await this.#judge(request, signal));
    const { current } = await this.#versions(request, signal);
    if (!current) throw refusal(404, 'NotFound', request, 'not found');
    return structuredClone(current);
  }

  async #versions({ kind, namespace, name }: ApiRequest, signal?: AbortSignal): Promise<Versions> {
    const known = this.#store.find(kind, { namespace, name: name ?? '' });
    if (known) {
      this.#observer.saw(known.current);
      return known;
    }
    const real = (await this.#server.request({ verb: 'get', kind, namespace, name }, signal).catch((error: unknown) => {
      if (!(error instanceof ApiError) || error.code !== 404) throw error;
      if (error.details?.name !== name && !definesKind(this.#store, kind)) throw error;
    })) as KubeObject | undefined;
    this.#observer.saw(real);
    return { real, current: real };
  }

  async #list(request: ApiRequest, signal?: AbortSignal): Promise<List> {
    const { kind, namespace, query } = request;
    const page = (await this.#server.request(request, signal).catch((error: unknown) => {
      if (error instanceof ApiError && error.isKindMissing && definesKind(this.#store, kind)) return { items: [] };
      throw error;
    })) as List;
    const matches = query?.labelSelector ? parseSelector(query.labelSelector) : (): boolean => true;
    const written = (page.metadata?.continue ? [] : this.#store.all(kind)).filter(
      ({ metadata }) =>
        (!namespace || !kind.namespaced || metadata.namespace === namespace) && matches(metadata.labels),
    );
    const items = [...(page.items ?? []).filter(({ metadata }) => !this.#store.find(kind, metadata)), ...written];
    for (const item of items) this.#observer.saw({ ...item, kind: kind.kind });
    return { ...page, items: items.sort((a, b) => (keyText(a.metadata) < keyText(b.metadata) ? -1 : 1)) };
  }

  async #judge(request: ApiRequest, signal?: AbortSignal): Promise<KubeObject> {
    const { kind, namespace, name = '', body } = request;
    const id = `${this.#store.name} ${kind.kind} ${idOf(kind, { namespace, name })}`;
    this.#observer.saw({ ...body, kind: kind.kind });
    try {
      const answer = await this.#write(request, signal);
      this.#observer.judged(id, undefined);
      return answer;
    } catch (error) {
      const isRoutine =
        error instanceof ApiError && (error.code === 409 || (error.details?.name === name && error.code === 404));
      if (error instanceof ApiError && !isRoutine) this.#observer.judged(id, error.message);
      throw error;
    }
  }

  async #write(request: ApiRequest, signal?: AbortSignal): Promise<KubeObject> {
    const { verb, kind, namespace, name = '', query } = request;
    const store = this.#store;
    // Whoever may create an object need not be allowed to read it.
    const isFresh = verb === 'create' && !store.find(kind, { namespace, name });
    const versions = isFresh ? { real: undefined, current: undefined } : await this.#versions(request, signal);
    const { object, isEstimate = false } = await predict({
      ...versions,
      request,
      store,
      ask: async (dryRun) => (await this.#server.request(dryRun, signal)) as KubeObject,
      hasStatus: async () => {
        const id = `${kind.apiVersion} ${kind.plural}`;
        const has = this.#hasStatus.get(id) ?? (await hasStatusSubresource(this, kind, signal));
        this.#hasStatus.set(id, has);
        return has;
      },
    });
    if (query?.dryRun || object === versions.current) return object;
    // As on the server, the write that ends a deletion makes no new version.
    const stored = isGone(object)
      ? undefined
      : merged(object, { metadata: { resourceVersion: store.nextResourceVersion() } });
    store.put(kind, object.metadata, versions, stored, isEstimate);
    return stored ?? object;
  }
}

async function predict(attempt: Attempt): Promise<Prediction> {
  const { request, current } = attempt;
  const { verb, body = {} } = request;
  const { metadata, preconditions } = body as Record<string, Partial<Metadata> | undefined>;
  const { uid, resourceVersion } = preconditions ?? metadata ?? {};
  if (!current) {
    if (verb === 'patch' || verb === 'delete') throw refusal(404, 'NotFound', request, 'not found');
    if (verb === 'apply' && uid) throw refusal(409, 'Conflict', request, 'was deleted after it was read');
    return predictNew(attempt, body);
  }
  if (verb === 'create') {
    // The server finds the name taken only after it has accepted the object, and a dry run may ask for just that.
    if (request.query?.dryRun) await predictNew(attempt, body);
    throw refusal(409, 'AlreadyExists', request, 'already exists');
  }
  if (
    (uid && uid !== current.metadata.uid) ||
    (resourceVersion && resourceVersion !== current.metadata.resourceVersion)
  ) {
    throw refusal(409, 'Conflict', request, 'has changed since it was read');
  }
  return verb === 'delete' ? predictDelete(attempt, current) : predictUpdate(attempt, current);
}

function refusal(code: number, reason: string, { kind, name = '' }: ApiRequest, what: string): ApiError {
  return new ApiError(code, { reason, message: `${kind.plural} "${name}" ${what}`, details: { name } });
}
