// Names, labels and places a component's finished objects.
import type { DefinitionSpec } from '../definitions/index.ts';
import { type Instance, LOCAL, type Manifest, type Rendered, type RenderedObject, shownType } from '../model.ts';
import type { Draft } from './draft.ts';
import { hashOf } from './hash.ts';
import { namespaceOf, type RenderInputs } from './inputs.ts';
import { CLUSTER_LABEL, inherited, isNothing, ownerLabels, toManifest, withoutEmptyMetadata } from './metadata.ts';
import { isNamespaced, placeOf } from './placement.ts';
import { pathText, toJson } from './tree.ts';
import { withWorkloadRef } from './workload-ref.ts';

/** Stands for the trait's type on the extra objects that the component made itself. */
const AUXILIARY = 'AuxiliaryWorkload';

export async function assemble(
  draft: Draft,
  instance: Instance,
  traits: DefinitionSpec[],
  inputs: RenderInputs,
): Promise<Rendered> {
  const { app, revision } = inputs;
  const { component } = instance;
  const label = `component "${component.name}"`;
  const output = toJson(draft.workload);
  const workload = isNothing(output) ? undefined : toManifest(output, `${label}: output`);
  const reference = workload && {
    apiVersion: workload.apiVersion,
    kind: workload.kind,
    name: workload.metadata.name || component.name,
  };

  const extras = draft.extras.map(({ key, tree, trait }) => {
    const type = trait === undefined ? undefined : shownType(component.traits?.[trait]?.type ?? '');
    const spec = trait === undefined ? undefined : traits[trait];
    const where = `${label}${type ? `, trait "${type}"` : ''}: ${pathText(['outputs', key])}`;
    const own = toJson(tree);
    const value =
      spec?.workloadRefPath && reference ? withWorkloadRef(own, spec.workloadRefPath, reference, where) : own;
    return { key, trait, type: type ?? AUXILIARY, spec, manifest: toManifest(value, where) };
  });
  const siblings = [...(workload ? [workload] : []), ...extras.map(({ manifest }) => manifest)];

  async function finish(
    manifest: Manifest,
    nameIn: (cluster: string) => string,
    roleLabels: Record<string, string>,
    spec?: DefinitionSpec,
  ): Promise<RenderedObject> {
    const { labels, annotations } = inherited(manifest, app);
    const { cluster, namespace } = spec?.controlPlaneOnly
      ? { cluster: LOCAL, namespace: namespaceOf(app) }
      : placeOf({ metadata: { ...manifest.metadata, labels } }, instance, inputs);
    const metadata = {
      ...manifest.metadata,
      name: manifest.metadata.name || nameIn(cluster),
      namespace: (await isNamespaced(manifest, cluster, siblings, inputs)) ? namespace : '',
      annotations,
      labels: {
        ...labels,
        ...ownerLabels(app, revision, component.name),
        ...roleLabels,
        ...(instance.replicaKey && { 'app.oam.dev/replicaKey': instance.replicaKey }),
        'app.oam.dev/app-revision-hash': revision.revisionHash,
        [CLUSTER_LABEL]: spec?.controlPlaneOnly ? LOCAL : labels[CLUSTER_LABEL] || instance.clusterLabel,
      },
    };
    return {
      manifest: withoutEmptyMetadata({ ...manifest, metadata }),
      cluster,
      stage: spec?.stage || 'DefaultDispatch',
    };
  }

  const finishedExtras = extras.map(async (extra): Promise<RenderedObject> => {
    const { key, trait, type, spec, manifest } = extra;
    const twins = extras.filter((other) => other.type === type && other.key === key && !other.manifest.metadata.name);
    const labels = {
      'app.oam.dev/resourceType': 'TRAIT',
      'trait.oam.dev/resource': key,
      'trait.oam.dev/type': type,
      ...(spec?.manageWorkload && { 'trait.oam.dev/manage-workload': 'true' }),
    };
    const twin = { type, key, manifest, position: twins.indexOf(extra), count: twins.length };
    return {
      ...(await finish(manifest, (cluster) => extraName(twin, cluster, instance, inputs), labels, spec)),
      key,
      trait,
    };
  });
  const workloadLabels = { 'app.oam.dev/resourceType': 'WORKLOAD', 'workload.oam.dev/type': shownType(component.type) };
  const [finishedWorkload, ...rest] = await Promise.all([
    workload && finish(workload, () => component.name, workloadLabels),
    ...finishedExtras,
  ]);
  const isWorkloadManaged = traits.some((spec) => spec.manageWorkload);
  return { instance, workload: finishedWorkload, isWorkloadManaged, extras: rest };
}

/**
 * The name holds no hash of the contents, so an edit updates the object in place. A trait that is used twice makes
 * twins, which labels cannot tell apart: the first takes the tracked name, unless that is another twin's own.
 */
function extraName(
  extra: { type: string; key: string; manifest: Manifest; position: number; count: number },
  cluster: string,
  { component, replicaKey = '' }: Instance,
  { app, trackedName }: RenderInputs,
): string {
  const { type, key, manifest, position, count } = extra;
  const names = Array.from({ length: count }, (_, twin) => {
    const hash = hashOf([namespaceOf(app), app.metadata.name, key, replicaKey, twin], 10);
    return `${component.name}-${type.toLowerCase()}-${hash}`;
  });
  const { apiVersion, kind } = manifest;
  const identity = { cluster, apiVersion, kind, component: component.name, trait: type, key, replicaKey, manifest };
  const tracked = trackedName(identity);
  return position === 0 && tracked && !names.includes(tracked) ? tracked : String(names[position]);
}
