import { ApiError, type Context, type Kind, type KubeObject } from 'zeroloop';
import type { App } from '../kinds.ts';
import { ApplicationError, type Definitions } from '../model.ts';
import { ComponentDefinition, PolicyDefinition, systemNamespace, TraitDefinition } from './kinds.ts';

/** Type names. Repeats cost nothing. */
export type Wanted = Record<keyof Definitions, Iterable<string>>;

const POSSIBLE_NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;

/**
 * Looks for all types at once, and asks `fallback` only if one is missing. Throws one `ApplicationError` that names every use of
 * a type with no definition.
 */
export async function resolveDefinitions(
  app: App,
  wanted: Wanted,
  context: Pick<Context, 'api' | 'setting'>,
  fallback?: () => Promise<Definitions>,
): Promise<Definitions> {
  const namespaces = [...new Set([app.metadata.namespace ?? 'default', context.setting(systemNamespace)])];
  const problems: string[] = [];
  let spare: Promise<Definitions> | undefined;

  async function read(kind: Kind, name: string, namespace: string): Promise<KubeObject | undefined> {
    try {
      return await context.api.get(kind, { name, namespace });
    } catch (error) {
      if (error instanceof ApiError && error.isKindMissing) return undefined;
      throw error;
    }
  }

  async function readNearest(kind: Kind, name: string): Promise<KubeObject | undefined> {
    for (const namespace of namespaces) {
      const found = await read(kind, name, namespace);
      if (found) return found;
    }
    return undefined;
  }

  async function findAll(kind: Kind, group: keyof Definitions): Promise<Map<string, KubeObject>> {
    const types = [...new Set(wanted[group])];
    const found = await Promise.all(
      types.map(async (type) => (POSSIBLE_NAME.test(type) ? readNearest(kind, type) : undefined)),
    );
    const definitions = new Map<string, KubeObject>();
    for (const [index, type] of types.entries()) {
      const live = found[index];
      if (!live) spare ??= fallback?.();
      const nearest = live ?? (await spare)?.[group].get(type);
      const absence = `no ${kind.kind} "${type}" in namespace ${namespaces.join(' or ')}`;
      if (nearest) definitions.set(type, nearest);
      else problems.push(`${firstUse(app, group, type)}: ${absence}`);
    }
    return definitions;
  }

  const [components, traits, policies] = await Promise.all([
    findAll(ComponentDefinition, 'components'),
    findAll(TraitDefinition, 'traits'),
    findAll(PolicyDefinition, 'policies'),
  ]);
  // Sorted, so that the order of the answers does not change the status.
  if (problems.length > 0) throw new ApplicationError(problems.sort().join('; '));
  return { components, traits, policies };
}

function firstUse({ spec }: App, group: keyof Definitions, type: string): string {
  for (const [index, policy] of group === 'policies' ? (spec.policies ?? []).entries() : []) {
    if (policy.type === type) return `policy "${policy.name ?? type}" (spec.policies[${index}].type)`;
  }
  for (const [index, component] of spec.components.entries()) {
    const trait = component.traits?.findIndex((candidate) => candidate.type === type) ?? -1;
    const at = `component "${component.name}" (spec.components[${index}]`;
    if (group === 'components' && component.type === type) return `${at}.type)`;
    if (group === 'traits' && trait >= 0) return `${at}.traits[${trait}].type)`;
  }
  return 'an override (spec.policies)';
}
