import { type Api, ApiError, type Context, isDnsSubdomain, type Kind, type KubeObject, messageOf } from 'zeroloop';
import { systemNamespace } from '../definitions/kinds.ts';
import { ApplicationError, type Clusters, LOCAL } from '../model.ts';
import { clusterOf, identityOf, type StoredRef } from './refs.ts';
import {
  accessOf,
  allowInsecure,
  CREDENTIAL_TYPE,
  recordedVersionOf,
  Secret,
  toVersion,
  UnknownCluster,
} from './registry.ts';

type KindRef = Pick<StoredRef, 'cluster' | 'apiVersion' | 'kind'>;

/** With what those who write need. */
export interface OpenClusters extends Clusters {
  live(ref: StoredRef): Promise<KubeObject | undefined>;
  /** `undefined` if the cluster does not serve it. */
  kindOf(ref: KindRef, options?: { fresh: boolean }): Promise<Kind | undefined>;
  /** Has `live` give this from now on. */
  remember(ref: StoredRef, object: KubeObject): void;
  /** Has `live` read again. */
  forget(ref: StoredRef): void;
}

export function openClusters(context: Context): OpenClusters {
  const namespace = context.setting(systemNamespace);
  const secrets = new Map<string, Promise<KubeObject | undefined>>();
  const apis = new Map<string, Promise<Api>>();
  const kinds = new Map<string, Promise<Kind | undefined>>();
  const objects = new Map<string, Promise<KubeObject | undefined>>();
  const objectKey = (ref: StoredRef): string => ref.apiVersion + identityOf(ref);
  let registered: Promise<KubeObject[]> | undefined;
  let localVersion: ReturnType<Api['version']> | undefined;

  async function secretOf(name: string): Promise<KubeObject> {
    const secret =
      isDnsSubdomain(name) && (await once(secrets, name, () => context.api.get(Secret, { name, namespace })));
    if (secret && secret.metadata.labels?.[CREDENTIAL_TYPE] !== undefined) return secret;
    throw new UnknownCluster(`cluster ${name} is not registered in ${namespace}`);
  }

  async function connect(name: string): Promise<Api> {
    if (name === LOCAL) return context.api;
    const secret = await secretOf(name);
    try {
      return context.connect(accessOf(secret, context.setting(allowInsecure) === 'true'));
    } catch (error) {
      throw new ApplicationError(`cannot use cluster ${name}: ${messageOf(error)}`);
    }
  }

  const clusters: OpenClusters = {
    api: (name) => once(apis, name || LOCAL, () => connect(name || LOCAL)),
    async list(): ReturnType<Clusters['list']> {
      registered ??= context.api.list(Secret, { namespace, labels: { [CREDENTIAL_TYPE]: true } });
      const others = (await registered).filter(({ metadata }) => metadata.name !== LOCAL);
      for (const secret of others) secrets.set(secret.metadata.name, Promise.resolve(secret));
      return [{ name: LOCAL, labels: {} }, ...others.map(({ metadata: { name, labels = {} } }) => ({ name, labels }))];
    },
    async version(name): ReturnType<Clusters['version']> {
      const recorded = name && name !== LOCAL && recordedVersionOf(await secretOf(name));
      if (recorded) return recorded;
      localVersion ??= context.api.version();
      return toVersion(await localVersion);
    },
    kindOf(ref, options): Promise<Kind | undefined> {
      const key = JSON.stringify([clusterOf(ref), ref.apiVersion, ref.kind]);
      if (options?.fresh) kinds.delete(key);
      return once(kinds, key, async () => (await clusters.api(clusterOf(ref))).discover(ref));
    },
    isNamespaced: async (cluster, { apiVersion, kind }) =>
      (await clusters.kindOf({ cluster, apiVersion, kind }))?.namespaced,
    async live(ref): Promise<KubeObject | undefined> {
      const [api, kind] = await Promise.all([clusters.api(clusterOf(ref)), clusters.kindOf(ref)]);
      return kind && once(objects, objectKey(ref), () => unlessKindIsGone(api.get(kind, ref)));
    },
    remember: (ref, object) => void objects.set(objectKey(ref), Promise.resolve(object)),
    forget: (ref) => void objects.delete(objectKey(ref)),
  };
  return clusters;
}

/** Discovery outlives a pass, so it can name a kind whose CRD has since been deleted. */
async function unlessKindIsGone(reading: Promise<KubeObject | undefined>): Promise<KubeObject | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof ApiError && error.isKindMissing) return undefined;
    throw error;
  }
}

function once<T>(known: Map<string, T>, key: string, make: () => T): T {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}
