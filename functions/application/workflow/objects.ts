// What the steps that read or write single objects share.
import type { KubeObject } from 'zeroloop';
import { ApplicationError, LOCAL, type ResourceRef } from '../model.ts';
import { CLUSTER_LABEL, toManifest, withoutEmptyMetadata } from '../rendering/metadata.ts';
import type { Fields, StepTools } from './step.ts';

/** As in KubeVela, an object that names no namespace is in this one, wherever its Application is. */
export const DEFAULT_NAMESPACE = 'default';

export async function readObject(ref: ResourceRef, { clusters }: StepTools): Promise<KubeObject | undefined> {
  const isNamespaced = await clusters.isNamespaced(ref.cluster, ref);
  return clusters.live({ ...ref, namespace: isNamespaced ? ref.namespace : undefined });
}

/** Applies it as one of the Application's objects, and gives it as it then is. `where` starts its errors. */
export async function writeObject(
  value: unknown,
  given: string | undefined,
  where: string,
  tools: StepTools,
): Promise<KubeObject | undefined> {
  const { metadata: own, ...rest } = toManifest(value, where);
  if (!own.name) throw new ApplicationError(`${where}.metadata.name: is required`);
  const cluster = own.labels?.[CLUSTER_LABEL] || given;
  const labels = { ...own.labels, [CLUSTER_LABEL]: cluster ?? '' };
  const metadata = { ...own, namespace: own.namespace || DEFAULT_NAMESPACE, labels };
  const manifest = withoutEmptyMetadata({ ...rest, metadata });
  await tools.dispatcher.dispatch('workflow', [{ manifest, cluster: cluster || LOCAL }]);
  const { apiVersion, kind } = manifest;
  return readObject(
    { cluster: cluster || LOCAL, apiVersion, kind, namespace: metadata.namespace, name: own.name },
    tools,
  );
}

/** A result in both of the spellings that KubeVela's versions have had: `x.$returns.value` and `x.value`. */
export function returned(fields: Fields): Fields {
  return { ...fields, $returns: fields };
}
