import { isRecord } from 'zeroloop';
import * as z from 'zod/mini';
import type { Component, Trait } from '../kinds.ts';
import { ApplicationError } from '../model.ts';
import { parseProperties } from '../properties.ts';
import type { PolicyEffects, PolicyType, TypeUse } from './policy.ts';

const values = z.nullish(z.record(z.string(), z.unknown()));
const TraitPatch = z.strictObject({ type: z.string(), properties: values, disable: z.nullish(z.boolean()) });
const ComponentPatch = z.strictObject({
  name: z.nullish(z.string()),
  type: z.nullish(z.string()),
  properties: values,
  traits: z.nullish(z.array(TraitPatch)),
  externalRevision: z.nullish(z.string()),
});
const Properties = z.strictObject({
  components: z.nullish(z.array(ComponentPatch)),
  selector: z.nullish(z.array(z.string())),
});

type Patch = z.infer<typeof ComponentPatch>;
type Values = Record<string, unknown>;

export const override: PolicyType = {
  parse(properties, path): PolicyEffects {
    const { components, selector } = parseProperties(Properties, properties, path);
    const patches = (components ?? []).map((patch, at) => ({ patch, path: `${path}.properties.components[${at}]` }));
    return {
      uses: patches.flatMap(({ patch, path }) => typesIn(patch, path)),
      adds: patches.flatMap(({ patch: { name, type } }) => (name && type ? [name] : [])),
      reshape: (base) =>
        patches
          .reduce((all, { patch, path }) => applyPatch(all, patch, path), base)
          .filter(({ name }) => selector?.includes(name) ?? true),
    };
  },
};

function typesIn({ name, type, traits }: Patch, path: string): TypeUse[] {
  const ofTraits = (traits ?? []).flatMap((trait, at): TypeUse[] =>
    trait.disable ? [] : [{ of: 'traits', type: trait.type, path: `${path}.traits[${at}].type` }],
  );
  // Without a name, the type only selects.
  return name && type ? [{ of: 'components', type, path: `${path}.type` }, ...ofTraits] : ofTraits;
}

function applyPatch(components: Component[], patch: Patch, path: string): Component[] {
  const { name, type } = patch;
  const matches = (component: Component): boolean =>
    name ? matchesWildcard(name, component.name) : !type || type === component.type;

  if (name && !name.includes('*') && !components.some(matches)) {
    if (!type) throw new ApplicationError(`${path}: there is no component "${name}", and no type to add one with`);
    return [...components, merge({ name, type }, patch)];
  }
  return components.map((component) => {
    if (!matches(component)) return component;
    return merge(type && type !== component.type ? { name: component.name, type } : component, patch);
  });
}

/** Whole names only, so that `api` leaves `api-gateway` alone. */
function matchesWildcard(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === pattern;
  if (!name.startsWith(first)) return false;
  let from = first.length;
  for (const part of rest) {
    const at = name.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return name.slice(from).endsWith(last);
}

function merge(base: Component, patch: Patch): Component {
  return {
    ...base,
    ...(patch.properties && { properties: mergeValues(base.properties ?? {}, patch.properties) }),
    ...(patch.traits && { traits: patch.traits.reduce(mergeTrait, base.traits ?? []) }),
    ...(patch.externalRevision && { externalRevision: patch.externalRevision }),
  };
}

/** Several traits of one type stay several, and each takes the patch. */
function mergeTrait(traits: Trait[], { type, properties, disable }: z.infer<typeof TraitPatch>): Trait[] {
  if (disable) return traits.filter((trait) => trait.type !== type);
  if (!traits.some((trait) => trait.type === type)) return [...traits, { type, ...(properties && { properties }) }];
  return traits.map((trait) =>
    trait.type === type && properties ? { type, properties: mergeValues(trait.properties ?? {}, properties) } : trait,
  );
}

/** Objects merge. Anything else, lists included, is replaced. */
function mergeValues(base: Values, patch: Values): Values {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(patch)) {
    const old = merged.get(key);
    merged.set(key, isRecord(old) && isRecord(value) ? mergeValues(old, value) : value);
  }
  return Object.fromEntries(merged);
}
