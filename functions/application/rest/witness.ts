// Watches one pass: what it reads, and whether it writes.
import type { Api, Context, Kind, KubeObject, ObjectKey } from 'zeroloop';
import { ApplicationRevision, ResourceTracker } from '../kinds.ts';
import type { Read } from './note.ts';

export interface Sighting {
  read: Read;
  object: KubeObject | undefined;
}

export interface Witness {
  /** To be given to the pass. */
  context: Context;
  hasWritten: boolean;
  usesOtherClusters: boolean;
  /** False if a read failed, gave two answers, or is one that a note cannot name. */
  isRepeatable: boolean;
  trackers?: KubeObject[];
  objects: Map<string, Sighting>;
}

export function witness(context: Context): Witness {
  const { api } = context;

  async function reading<T>(call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      seen.isRepeatable = false;
      throw error;
    }
  }

  async function writing<T>(call: Promise<T>, isDryRun = false): Promise<T> {
    const answer = await reading(call);
    seen.hasWritten ||= !isDryRun;
    return answer;
  }

  async function patching<T extends KubeObject>(call: Promise<T>, base: T): Promise<T> {
    const answer = await reading(call);
    seen.hasWritten ||= answer.metadata.resourceVersion !== base.metadata.resourceVersion;
    return answer;
  }

  async function finding(call: Promise<Kind | undefined>): Promise<Kind | undefined> {
    const kind = await reading(call);
    if (!kind) seen.isRepeatable = false;
    return kind;
  }

  async function get<T extends KubeObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    const object = await reading(api.get(kind, key));
    const read: Read = [kind.apiVersion, kind.kind, kind.plural, (kind.namespaced && key.namespace) || '', key.name];
    const earlier = seen.objects.get(read.join('/')) ?? { object };
    if (earlier.object?.metadata.resourceVersion !== object?.metadata.resourceVersion) seen.isRepeatable = false;
    seen.objects.set(read.join('/'), { read, object });
    return object;
  }

  const watched: Api = {
    get,
    async list<T extends KubeObject>(kind: Kind<T>, options?: object): Promise<T[]> {
      const found = await reading(api.list(kind, options));
      if (kind.kind === ResourceTracker.kind && !seen.trackers) seen.trackers = found;
      // Revisions are listed to be trimmed, and none is added without a change that shows elsewhere.
      else if (kind.kind !== ApplicationRevision.kind) seen.isRepeatable = false;
      return found;
    },
    each<T extends KubeObject>(kind: Kind<T>, options?: object): AsyncIterable<T> {
      seen.isRepeatable = false;
      return api.each(kind, options);
    },
    discover: (name, options) => finding(api.discover(name, options)),
    discoverResource: (name) => finding(api.discoverResource(name)),
    version: () => reading(api.version()),
    create: (kind, object, options) => writing(api.create(kind, object, options), options?.dryRun),
    apply: (kind, object, options) => writing(api.apply(kind, object, options), options?.dryRun),
    patch: (kind, read, changes, options) =>
      options?.dryRun
        ? reading(api.patch(kind, read, changes, options))
        : patching(api.patch(kind, read, changes, options), read),
    patchStatus: (kind, read, status) => patching(api.patchStatus(kind, read, status), read),
    delete: (kind, read, options) => writing(api.delete(kind, read, options)),
  };

  const seen: Witness = {
    context: {
      ...context,
      api: watched,
      connect(access): Api {
        seen.usesOtherClusters = true;
        seen.isRepeatable = false;
        return context.connect(access);
      },
    },
    hasWritten: false,
    usesOtherClusters: false,
    isRepeatable: true,
    objects: new Map(),
  };
  return seen;
}
