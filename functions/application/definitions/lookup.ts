import type { Context, KubeObject } from 'zeroloop';
import type { App } from '../kinds.ts';
import { ApplicationError, type Definitions } from '../model.ts';
import { readIfServed } from '../references/reading.ts';
import { DEFINITION_KINDS, systemNamespace, WorkloadDefinition } from './kinds.ts';
import { isAutoUpdated, isPinned } from './names.ts';

/** Type names. Repeats cost nothing. */
export type Wanted = Record<keyof Definitions, Iterable<string>>;

/** The copies that a revision holds. */
export interface Frozen {
  read(): Promise<Definitions>;
  /** They beat the cluster's definitions, and do not only stand in for missing ones. */
  isBinding: boolean;
}

/** Looks for all types at once. Throws one `ApplicationError` that names every use of a type with no definition. */
export async function resolveDefinitions(
  app: App,
  wanted: Wanted,
  context: Context,
  frozen?: Frozen,
): Promise<Definitions> {
  const namespaces = [...new Set([app.metadata.namespace ?? 'default', context.setting(systemNamespace)])];
  const problems: string[] = [];

  async function nearest(read: (namespace: string) => Promise<KubeObject | undefined>): ReturnType<typeof read> {
    for (const namespace of namespaces) {
      const found = await read(namespace);
      if (found) return found;
    }
    return undefined;
  }

  async function find(group: keyof Definitions, name: string): Promise<KubeObject | undefined> {
    const kind = DEFINITION_KINDS[group];
    const copy = async (): Promise<KubeObject | undefined> => (await frozen?.read())?.[group].get(name);
    const readLive = async (namespace: string): Promise<KubeObject | undefined> =>
      isPinned(name)
        ? (await import('./pinned.ts')).readPinned(kind, { name, namespace }, isAutoUpdated(app), context)
        : readIfServed(context.api, kind, { name, namespace });
    const found = (frozen?.isBinding ? await copy() : undefined) ?? (await nearest(readLive)) ?? (await copy());
    if (found || group !== 'components') return found;
    // Read only so that it is refused for what it is.
    return nearest((namespace) => readIfServed(context.api, WorkloadDefinition, { name, namespace }));
  }

  async function findAll(group: keyof Definitions): Promise<Map<string, KubeObject>> {
    const types = [...new Set(wanted[group])];
    const found = await Promise.all(types.map((type) => find(group, type)));
    const definitions = new Map<string, KubeObject>();
    for (const [index, type] of types.entries()) {
      const definition = found[index];
      const what = `${isPinned(type) ? 'DefinitionRevision for the ' : ''}${DEFINITION_KINDS[group].kind} "${type}"`;
      if (definition) definitions.set(type, definition);
      else problems.push(`${firstUse(app, group, type)}: no ${what} in namespace ${namespaces.join(' or ')}`);
    }
    return definitions;
  }

  const [components, traits, policies] = await Promise.all([
    findAll('components'),
    findAll('traits'),
    findAll('policies'),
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
  return 'an override or a Policy object';
}
