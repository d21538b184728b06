import type { App, Policy } from '../kinds.ts';
import { ApplicationError, type Unsupported } from '../model.ts';
import { requireUniqueNames } from '../properties.ts';
import { override } from './override.ts';
import type { PolicyEffects, PolicyType } from './policy.ts';
import { replication } from './replication.ts';
import { topology } from './topology.ts';

const POLICY_TYPES = new Map<string, PolicyType>([
  ['override', override],
  ['replication', replication],
  ['topology', topology],
]);

/** KubeVela's controller acts on these itself. Their definitions hold only a schema, so rendering one would do nothing. */
const RESERVED_TYPES = new Set([
  'apply-once',
  'debug',
  'env-binding',
  'garbage-collect',
  'read-only',
  'replication',
  'resource-update',
  'shared-resource',
  'take-over',
]);

const RESOURCE_TYPES = new Set([
  'apply-once',
  'garbage-collect',
  'read-only',
  'resource-update',
  'shared-resource',
  'take-over',
]);

/** These keep objects from being deleted with their Application. */
const PROTECTING_TYPES = new Set(['garbage-collect', 'shared-resource']);

export type NamedPolicy = Policy & { name: string; path: string };

export interface Policies {
  builtIn: (NamedPolicy & { effects: PolicyEffects })[];
  /** Rendered from their definitions. */
  custom: NamedPolicy[];
}

export function policiesOf(app: App): NamedPolicy[] {
  return (app.spec.policies ?? []).map((policy, index) => ({
    ...policy,
    name: policy.name || `${policy.type}-auto-gen-${index}`,
    path: `spec.policies[${index}]`,
  }));
}

/** Such a policy says how objects are treated. Deletion must find it, so it has to stand in the Application itself. */
export function isResourcePolicy(type: string): boolean {
  return RESOURCE_TYPES.has(type);
}

export function isCustom({ type }: Policy): boolean {
  return !POLICY_TYPES.has(type) && !RESERVED_TYPES.has(type);
}

export function unsupportedPolicies(policies: NamedPolicy[]): Unsupported[] {
  return policies.flatMap(({ type, properties, path }) => {
    if (isLacking(type)) return [{ path: `${path}.type`, what: type }];
    return POLICY_TYPES.get(type)?.unsupported?.(properties ?? {}, path) ?? [];
  });
}

/** A deletion that ignored a policy of this type could destroy what it protects. */
export function holdsDeletion(type: string): boolean {
  return PROTECTING_TYPES.has(type) && isLacking(type);
}

export function parsePolicies(policies: NamedPolicy[]): Policies {
  requireUniqueNames(policies, 'spec.policies');
  const empty = policies.find(({ properties }) => !properties);
  if (empty) throw new ApplicationError(`${empty.path}.properties: policy "${empty.name}" needs properties`);
  return {
    builtIn: policies.flatMap((policy) => {
      const effects = POLICY_TYPES.get(policy.type)?.parse(policy.properties, policy.path);
      return effects ? [{ ...policy, effects }] : [];
    }),
    custom: policies.filter(isCustom),
  };
}

function isLacking(type: string): boolean {
  return RESERVED_TYPES.has(type) && !POLICY_TYPES.has(type);
}
