// Lists what an Application needs and we lack. Nothing is applied or collected while the list is not empty.
import { baseOf, isPinned, isRefObjects, unsupportedIn } from './definitions/index.ts';
import type { Component } from './kinds.ts';
import type { Definitions, Unsupported } from './model.ts';
import { isCustom, isResourcePolicy, type Policies, unsupportedPolicies } from './policies/index.ts';
import type { TypeUse } from './policies/policy.ts';
import type { Source } from './source.ts';
import { unsupportedSteps } from './workflow/plan.ts';

const ANNOTATIONS = {
  'app.oam.dev/service-account-name': 'impersonation',
  'app.oam.dev/username': 'impersonation',
  'app.oam.dev/group': 'impersonation',
};
const SHARD_LABEL = 'controller.core.oam.dev/scheduled-shard-id';

export function unsupportedInSpec(source: Source): Unsupported[] {
  const { app } = source;
  const { annotations = {}, labels = {} } = app.metadata;
  return [
    ...Object.entries(ANNOTATIONS)
      .filter(([key]) => annotations[key])
      .map(([key, what]) => ({ path: `metadata.annotations[${key}]`, what })),
    ...(labels[SHARD_LABEL] ? [{ path: `metadata.labels[${SHARD_LABEL}]`, what: 'sharding' }] : []),
    ...app.spec.components.flatMap((component, at) =>
      Object.keys(component.scopes ?? {}).length > 0 ? [{ path: `spec.components[${at}].scopes`, what: 'scopes' }] : [],
    ),
    ...app.spec.components.flatMap((component, at) =>
      hasUrls(component) ? [{ path: `spec.components[${at}].properties.urls`, what: 'objects from a URL' }] : [],
    ),
    // Its definition holds only a schema, so the policy would have no effect.
    ...source.policies
      .filter((policy) => isPinned(policy.type) && !isCustom({ ...policy, type: baseOf(policy.type) }))
      .map(({ type, path }) => ({ path: `${path}.type`, what: `${type} (a version of a built-in policy)` })),
    // KubeVela reads these only from the spec, so whoever wrote one elsewhere is not protected as they think.
    ...source.policies
      .slice(app.spec.policies?.length ?? 0)
      .filter(({ type }) => isResourcePolicy(type))
      .map(({ type, path }) => ({
        path: `${path}.type`,
        what: `${type} in a Policy object (move it to spec.policies)`,
      })),
    ...unsupportedPolicies(source.policies),
    ...unsupportedSteps(source),
  ];
}

/** Every field that names a definition. Without `policies`, as when they are malformed, overrides are left out. */
export function typesUsed({ app, policies: given }: Source, policies: Policies | undefined): TypeUse[] {
  return [
    ...app.spec.components.flatMap(({ type, traits = [] }, at): TypeUse[] => [
      { of: 'components', type, path: `spec.components[${at}].type` },
      ...traits.map(
        (trait, index): TypeUse => ({
          of: 'traits',
          type: trait.type,
          path: `spec.components[${at}].traits[${index}].type`,
        }),
      ),
    ]),
    ...given.filter(isCustom).map(({ type, path }): TypeUse => ({ of: 'policies', type, path: `${path}.type` })),
    ...(policies?.builtIn ?? []).flatMap(({ effects }) => effects.uses ?? []),
  ];
}

function hasUrls({ type, properties }: Component): boolean {
  const urls = properties?.urls ?? [];
  return isRefObjects(type) && (!Array.isArray(urls) || urls.length > 0);
}

export function unsupportedTypes(uses: TypeUse[], definitions: Definitions | undefined): Unsupported[] {
  const all = Object.values(definitions ?? {}).flatMap((group: Definitions['traits']) => [...group.values()]);
  const lacks = new Map(all.map((definition) => [definition, unsupportedIn(definition)]));
  return uses.flatMap((use) => {
    const definition = definitions?.[use.of].get(use.type);
    const features = definition && lacks.get(definition);
    return (features ?? []).map((what) => ({ path: use.path, what }));
  });
}

export function refusalMessage(unsupported: Unsupported[]): string {
  return `not supported: ${unsupported.map(({ path, what }) => `${path}: ${what}`).join('; ')}`;
}
