import { groupOf } from './api/kind.ts';
import type { FunctionDefinition, Permission, Verb } from './function.ts';
import { Event } from './protocols/events.ts';
import { PingSource } from './runtime/alarm-format.ts';
import { type Environment, readSetting } from './runtime/config.ts';
import type { OtherCluster } from './setup.ts';

export interface PolicyRule {
  apiGroups: [string];
  resources: [string];
  verbs: Verb[];
}

export interface Rights {
  /** In the cluster that holds the objects. */
  objects: PolicyRule[];
  /** In that cluster too, but only in one namespace each. */
  confined: { namespace: string; rules: PolicyRule[] }[];
  /** In the function's further `clusters`, all together. */
  others: PolicyRule[];
  /** In the home cluster, in the alarms' namespace. */
  alarms: PolicyRule[];
  /** For whatever watches on the function's behalf. */
  source: PolicyRule[];
}

const VERB_ORDER: Verb[] = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];

/** Everything a function needs: what it declares, and what the runtime does for it, when it has these variables. */
export function permissionsOf(definition: FunctionDefinition, env: Environment = {}): Rights {
  const watched = (definition.watches ?? []).map((watch) => watch.kind);
  const declared = definition.permissions ?? [];
  const namespaceOf = ({ namespace }: Permission): string | undefined =>
    typeof namespace === 'object' ? readSetting(env, namespace) : namespace;
  const namespaces = new Set(declared.flatMap((permission) => namespaceOf(permission) ?? []));
  return {
    objects: toRules([
      { kind: definition.for, verbs: definition.finalizer ? ['get', 'list', 'patch'] : ['get', 'list'] },
      ...watched.map((kind): Permission => ({ kind, verbs: ['get'] })),
      ...declared.filter((permission) => !permission.in && !permission.namespace),
      { kind: Event, verbs: ['get', 'create'] },
    ]),
    confined: [...namespaces].map((namespace) => ({
      namespace,
      rules: toRules(declared.filter((permission) => namespaceOf(permission) === namespace)),
    })),
    others: toRules(declared.filter((permission) => permission.in)),
    alarms: toRules([{ kind: PingSource, verbs: ['get', 'list', 'create', 'patch', 'delete'] }]),
    source: toRules([definition.for, ...watched].map((kind) => ({ kind, verbs: ['get', 'list', 'watch'] }))),
  };
}

/** What a function declares that it needs in one of its further clusters. */
export function permissionsIn(definition: FunctionDefinition, cluster: OtherCluster): PolicyRule[] {
  return toRules((definition.permissions ?? []).filter((permission) => permission.in?.variable === cluster.variable));
}

function toRules(permissions: Permission[]): PolicyRule[] {
  const rules = new Map<string, PolicyRule>();
  for (const { kind, subresource, verbs } of permissions) {
    const group = groupOf(kind.apiVersion);
    const resource = subresource ? `${kind.plural}/${subresource}` : kind.plural;
    const id = `${group} ${resource}`;
    const all = [...(rules.get(id)?.verbs ?? []), ...verbs];
    rules.set(id, { apiGroups: [group], resources: [resource], verbs: VERB_ORDER.filter((v) => all.includes(v)) });
  }
  return [...rules.values()];
}
