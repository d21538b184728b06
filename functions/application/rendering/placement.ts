import { type Instance, LOCAL, type Manifest, type ResourceRef } from '../model.ts';
import { namespaceOf, type RenderInputs } from './inputs.ts';
import { CLUSTER_LABEL } from './metadata.ts';
import { fieldAt } from './tree.ts';

type Target = Pick<Instance, 'cluster' | 'namespace'>;

function textAt(object: unknown, ...names: string[]): string {
  const value = fieldAt(object, ...names);
  return typeof value === 'string' ? value : '';
}

/** An object's own cluster label beats the target's cluster, but the target's namespace beats the object's. */
export function placeOf(
  object: unknown,
  target: Target,
  { app }: RenderInputs,
): { cluster: string; namespace: string } {
  return {
    cluster: textAt(object, 'metadata', 'labels', CLUSTER_LABEL) || target.cluster || LOCAL,
    namespace: target.namespace || textAt(object, 'metadata', 'namespace') || namespaceOf(app),
  };
}

/** Where an object that is still being rendered would be, if it says enough to tell. */
export async function locate(
  object: unknown,
  defaultName: string | undefined,
  target: Target,
  inputs: RenderInputs,
): Promise<ResourceRef | undefined> {
  const type = { apiVersion: textAt(object, 'apiVersion'), kind: textAt(object, 'kind') };
  const name = textAt(object, 'metadata', 'name') || defaultName;
  if (!type.apiVersion || !type.kind || !name) return undefined;
  const { cluster, namespace } = placeOf(object, target, inputs);
  const isNamespaced = await inputs.clusters.isNamespaced(cluster, type);
  return { cluster, ...type, name, namespace: isNamespaced ? namespace : undefined };
}

/** A kind that is not served yet may come with its CRD, among `siblings`. */
export async function isNamespaced(
  { apiVersion, kind }: Manifest,
  cluster: string,
  siblings: Manifest[],
  { clusters }: RenderInputs,
): Promise<boolean> {
  const isItsClusterWideCrd = (sibling: Manifest): boolean =>
    sibling.kind === 'CustomResourceDefinition' &&
    textAt(sibling, 'spec', 'names', 'kind') === kind &&
    apiVersion.startsWith(`${textAt(sibling, 'spec', 'group')}/`) &&
    textAt(sibling, 'spec', 'scope') === 'Cluster';
  return (await clusters.isNamespaced(cluster, { apiVersion, kind })) ?? !siblings.some(isItsClusterWideCrd);
}
