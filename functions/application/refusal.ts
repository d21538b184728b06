// Lists what an Application needs and we lack. Nothing is applied or collected while the list is not empty.
import { unsupportedIn } from './definitions/index.ts';
import type { Definitions, Unsupported } from './model.ts';
import { isCustom, type Policies, unsupportedPolicies } from './policies/index.ts';
import type { TypeUse } from './policies/policy.ts';
import type { Source } from './source.ts';
import { unsupportedSteps } from './workflow/plan.ts';

const ANNOTATIONS = {
  'app.oam.dev/publishVersion': 'published versions',
  'app.oam.dev/autoUpdate': 'automatic updates',
  'app.oam.dev/service-account-name': 'impersonation',
  'app.oam.dev/username': 'impersonation',
  'app.oam.dev/group': 'impersonation',
};
const SHARD_LABEL = 'controller.core.oam.dev/scheduled-shard-id';

export function unsupportedInSpec(source: Source): Unsupported[] {
  const { app } = source;
  const { annotations = {}, labels = {} } = app.metadata;
  const isSet = (key: string): boolean =>
    key === 'app.oam.dev/autoUpdate' ? annotations[key] === 'true' : Boolean(annotations[key]);
  return [
    ...Object.entries(ANNOTATIONS)
      .filter(([key]) => isSet(key))
      .map(([key, what]) => ({ path: `metadata.annotations[${key}]`, what })),
    ...(labels[SHARD_LABEL] ? [{ path: `metadata.labels[${SHARD_LABEL}]`, what: 'sharding' }] : []),
    ...app.spec.components.flatMap((component, at) =>
      Object.keys(component.scopes ?? {}).length > 0 ? [{ path: `spec.components[${at}].scopes`, what: 'scopes' }] : [],
    ),
    ...(app.spec.workflow?.ref ? [{ path: 'spec.workflow.ref', what: 'a Workflow object' }] : []),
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

/** Its name alone rules it out, so it is not looked up. */
export function isUnsupportedType({ of, type }: TypeUse): boolean {
  return type.includes('@') || (of === 'components' && type === 'ref-objects');
}

export function unsupportedTypes(uses: TypeUse[], definitions: Definitions | undefined): Unsupported[] {
  const all = Object.values(definitions ?? {}).flatMap((group: Definitions['traits']) => [...group.values()]);
  const lacks = new Map(all.map((definition) => [definition, unsupportedIn(definition)]));
  return uses.flatMap((use) => {
    const definition = definitions?.[use.of].get(use.type);
    const features = isUnsupportedType(use) ? [use.type] : definition && lacks.get(definition);
    return (features ?? []).map((what) => ({ path: use.path, what }));
  });
}

export function refusalMessage(unsupported: Unsupported[]): string {
  return `not supported: ${unsupported.map(({ path, what }) => `${path}: ${what}`).join('; ')}`;
}
