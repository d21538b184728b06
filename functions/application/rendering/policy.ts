import { specOf, templateOf } from '../definitions/index.ts';
import type { Policy } from '../kinds.ts';
import { ApplicationError, LOCAL, type Manifest } from '../model.ts';
import { orThrow } from './component.ts';
import { contextFor } from './context.ts';
import { startDraft } from './draft.ts';
import { definitionFor, type RenderInputs } from './inputs.ts';
import { isNothing, ownerLabels, toManifest, withoutEmptyMetadata } from './metadata.ts';
import { isNamespaced, placeOf } from './placement.ts';
import { pathText, toJson } from './tree.ts';

export type NamedPolicy = Policy & { name: string };

/** A custom policy renders like a component with no traits, but inherits nothing from the Application's metadata. */
export async function renderPolicy(policy: NamedPolicy, inputs: RenderInputs): Promise<Manifest[]> {
  const { app, revision, definitions, cue } = inputs;
  const label = `policy "${policy.name}"`;
  const template = templateOf(specOf(definitionFor(definitions.policies, policy.type, label)));
  if (template === undefined) throw new ApplicationError(`${label}: type: "${policy.type}" has no CUE template`);
  const context = await contextFor({ name: policy.name, spec: policy, cluster: LOCAL }, [template], inputs);
  const item = { label, template, parameter: policy.properties ?? {}, context: { ...context, artifacts: {} } };
  const { workload, extras } = startDraft(item, orThrow((await cue.evaluate([item]))[0]));

  const output = toJson(workload);
  const manifests = [
    ...(isNothing(output) ? [] : [toManifest(output, `${label}: output`)]),
    ...extras.map(({ key, tree }) => toManifest(toJson(tree), `${label}: ${pathText(['outputs', key])}`)),
  ];
  return Promise.all(
    manifests.map(async (manifest) => {
      const { cluster, namespace } = placeOf(manifest, { cluster: LOCAL }, inputs);
      const metadata = {
        ...manifest.metadata,
        name: manifest.metadata.name || policy.name,
        namespace: (await isNamespaced(manifest, cluster, manifests, inputs)) ? namespace : '',
        labels: { ...manifest.metadata.labels, ...ownerLabels(app, revision, policy.name) },
      };
      return withoutEmptyMetadata({ ...manifest, metadata });
    }),
  );
}
