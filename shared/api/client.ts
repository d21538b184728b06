import type { Api, ApplyOptions, DeleteOptions, ListOptions, ServerVersion, WriteOptions } from './api.ts';
import { checkObject } from './check.ts';
import type { ApiRequest, Cluster } from './cluster.ts';
import {
  discover,
  discoverInGroup,
  discoverResource,
  forgetDiscovery,
  type KindName,
  type ResourceName,
} from './discovery.ts';
import { ApiError } from './errors.ts';
import { wouldChange } from './json.ts';
import { type Kind, type KubeObject, type NewObject, type ObjectKey, type ObjectRef, refTo } from './kind.ts';
import { isLabelKey, isLabelValue } from './names.ts';

export interface Write extends ObjectRef {
  verb: ApiRequest['verb'];
}

export interface ClientOptions {
  cluster: Cluster;
  /** Cuts off calls in flight. */
  signal?: AbortSignal;
  deadline?: Date;
  onWrite?: (write: Write) => void;
}

export interface PageOptions extends ListOptions {
  token?: string | undefined;
  metadataOnly?: boolean;
}

export interface Page {
  items: KubeObject[];
  /** The token of the next page, if there is one. */
  next: string | undefined;
}

const PAGE_SIZE = 250;

export function createApi(options: ClientOptions): Client {
  return new Client(options);
}

/** `Api` over a `Cluster`, plus the single pages that a sweep needs. */
export class Client implements Api {
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  async get<T extends KubeObject>(kind: Kind<T>, { name, namespace }: ObjectKey): Promise<T | undefined> {
    try {
      return checkObject(kind, await this.#send({ verb: 'get', kind, namespace, name }));
    } catch (error) {
      if (isAbsent(error, name)) return undefined;
      throw error;
    }
  }

  async list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions): Promise<T[]> {
    const all: T[] = [];
    for await (const object of this.each(kind, options)) all.push(object);
    return all;
  }

  async *each<T extends KubeObject>(kind: Kind<T>, options?: PageOptions): AsyncIterable<T> {
    let token: string | undefined;
    do {
      const page = await this.page(kind, { ...options, token });
      for (const item of page.items) yield checkObject(kind, item);
      token = page.next;
    } while (token);
  }

  async page(kind: Kind, { namespace, labels = {}, token, metadataOnly }: PageOptions): Promise<Page> {
    const terms = Object.entries(labels);
    // No object has such a label, and as selector text it could mean something else.
    if (!terms.every(([key, value]) => isLabelKey(key) && (value === true || isLabelValue(value)))) {
      return { items: [], next: undefined };
    }
    const labelSelector = terms.map(([key, value]) => (value === true ? key : `${key}=${value}`)).join(',');
    const query = { limit: String(PAGE_SIZE), continue: token, labelSelector };
    const list = await this.#send<{ items: KubeObject[] | null; metadata?: { continue?: string } }>({
      verb: 'list',
      kind,
      namespace,
      query,
      metadataOnly,
    });
    // The items of a built-in kind's list do not name their kind.
    const items = (list.items ?? []).map((item) =>
      Object.assign(item, { apiVersion: kind.apiVersion, kind: kind.kind }),
    );
    return { items, next: list.metadata?.continue || undefined };
  }

  create<T extends KubeObject>(kind: Kind<T>, object: NewObject, options: WriteOptions = {}): Promise<T> {
    const { name, namespace } = object.metadata;
    const body = { ...object, apiVersion: kind.apiVersion, kind: kind.kind };
    return this.#write({ verb: 'create', kind, namespace, name, body, query: queryOf(options) });
  }

  apply<T extends KubeObject>(kind: Kind<T>, object: NewObject, options: ApplyOptions = {}): Promise<T> {
    const { name, namespace, resourceVersion } = object.metadata;
    const body = { ...object, apiVersion: kind.apiVersion, kind: kind.kind };
    const query = {
      ...queryOf(options),
      fieldManager: options.fieldManager ?? 'zeroloop',
      force: options.force ? 'true' : undefined,
    };
    const isChange = (answer: T): boolean => answer.metadata.resourceVersion !== resourceVersion;
    return this.#write({ verb: 'apply', kind, namespace, name, body, query }, isChange);
  }

  discover(name: KindName, { anyVersion = false } = {}): Promise<Kind | undefined> {
    return (anyVersion ? discoverInGroup : discover)(this.#options.cluster, name, this.#options.signal);
  }

  discoverResource(name: ResourceName): Promise<Kind | undefined> {
    return discoverResource(this.#options.cluster, name, this.#options.signal);
  }

  async version(): Promise<ServerVersion> {
    return (await this.#options.cluster.describe('/version', this.#options.signal)) as ServerVersion;
  }

  patch<T extends KubeObject>(kind: Kind<T>, read: T, changes: object, options: WriteOptions = {}): Promise<T> {
    return this.#patch(kind, read, changes, { query: queryOf(options) });
  }

  patchStatus<T extends KubeObject>(kind: Kind<T>, read: T, status: object): Promise<T> {
    return this.#patch(kind, read, { status }, { subresource: 'status' });
  }

  async delete(kind: Kind, read: KubeObject, options: DeleteOptions = {}): Promise<void> {
    const { name, namespace, uid, resourceVersion } = read.metadata;
    const body = {
      preconditions: options.ifUnchanged ? { uid, resourceVersion } : { uid },
      propagationPolicy: options.propagation ?? 'Background',
    };
    try {
      await this.#write({ verb: 'delete', kind, namespace, name, body });
    } catch (error) {
      if (!isAbsent(error, name)) throw error;
    }
  }

  async #patch<T extends KubeObject>(
    kind: Kind<T>,
    read: T,
    changes: { metadata?: { finalizers?: unknown }; status?: object },
    { subresource, query }: Pick<ApiRequest, 'subresource' | 'query'>,
  ): Promise<T> {
    if (!wouldChange(read, changes)) return read;
    const { name, namespace, resourceVersion } = read.metadata;
    const body = { ...changes, metadata: { ...changes.metadata, resourceVersion } };
    try {
      // The server drops unknown fields, so a patch that seems to change something may not. One that removes the last
      // finalizer is answered with the old version, as no new one is stored.
      const isChange = (answer: T): boolean =>
        answer.metadata.resourceVersion !== resourceVersion ||
        wouldChange(read.metadata, changes.metadata && { finalizers: changes.metadata.finalizers });
      return await this.#write({ verb: 'patch', kind, namespace, name, subresource, body, query }, isChange);
    } catch (error) {
      // A missing subresource is answered like a missing object.
      if (!isAbsent(error, name) || (subresource && (await this.get(kind.unchecked, read.metadata)))) throw error;
      throw new ApiError(409, { reason: 'Conflict', message: `${kind.kind} ${name} was deleted after it was read` });
    }
  }

  async #write<T>(request: ApiRequest & ObjectKey, isChange?: (answer: T) => boolean): Promise<T> {
    const { deadline, onWrite } = this.#options;
    // The server, too, should give up on a write that it cannot finish in time.
    const timeout = deadline && `${Math.max(1, deadline.getTime() - Date.now())}ms`;
    const answer = await this.#send<T>({ ...request, query: { ...request.query, timeout } });
    if (!request.query?.dryRun && (isChange?.(answer) ?? true))
      onWrite?.({ verb: request.verb, ...refTo(request.kind, request) });
    return answer;
  }

  async #send<T = KubeObject>(request: ApiRequest): Promise<T> {
    const { cluster, signal, deadline } = this.#options;
    signal?.throwIfAborted();
    // A process that was frozen can run this before its timers fire.
    if (deadline && Date.now() >= deadline.getTime()) throw new Error('the run reached its deadline');
    try {
      return (await cluster.request(request, signal)) as T;
    } catch (error) {
      if (error instanceof ApiError && error.isKindMissing) forgetDiscovery(cluster, request.kind.apiVersion);
      throw error;
    }
  }
}

function queryOf({ fieldManager, dryRun }: WriteOptions): Record<string, string | undefined> {
  return { fieldManager, dryRun: dryRun ? 'All' : undefined };
}

function isAbsent(error: unknown, name: string): boolean {
  return error instanceof ApiError && error.code === 404 && error.details?.name === name;
}
