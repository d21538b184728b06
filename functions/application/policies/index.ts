import type { App, Policy } from '../kinds.ts';
import { ApplicationError, type Unsupported } from '../model.ts';
import { requireUniqueNames } from '../properties.ts';
import { applyOnce } from './apply-once.ts';
import { garbageCollect } from './garbage-collect.ts';
import { override } from './override.ts';
import type { PolicyEffects, PolicyType } from './policy.ts';
import { readOnly } from './read-only.ts';
import { replication } from './replication.ts';
import { resourceUpdate } from './resource-update.ts';
import { sharedResource } from './shared-resource.ts';
import { takeOver } from './take-over.ts';
import { topology } from './topology.ts';
import { firstOfEach, type Governance } from './treatment.ts';

const POLICY_TYPES = new Map<string, PolicyType>([
  ['apply-once', applyOnce],
  ['garbage-collect', garbageCollect],
  ['override', override],
  ['read-only', readOnly],
  ['replication', replication],
  ['resource-update', resourceUpdate],
  ['shared-resource', sharedResource],
  ['take-over', takeOver],
  ['topology', topology],
]);

/** KubeVela's controller acts on these itself. Their definitions hold only a schema, so rendering one would do nothing. */
const LACKING_TYPES = new Set(['debug', 'env-binding']);

export type NamedPolicy = Policy & { name: string; path: string };

export interface Policies extends Governance {
  builtIn: (NamedPolicy & { effects: PolicyEffects })[];
  /** Rendered from their definitions. */
  custom: NamedPolicy[];
}

export function policiesOf(app: Pick<App, 'spec'>): NamedPolicy[] {
  return (app.spec.policies ?? []).map((policy, index) => ({
    ...policy,
    name: policy.name || `${policy.type}-auto-gen-${index}`,
    path: `spec.policies[${index}]`,
  }));
}

/** Such a policy says how objects are treated. Deletion must find it, so it has to stand in the Application itself. */
export function isResourcePolicy(type: string): boolean {
  return POLICY_TYPES.get(type)?.objects !== undefined;
}

export function isCustom({ type }: Policy): boolean {
  return !POLICY_TYPES.has(type) && !LACKING_TYPES.has(type);
}

export function unsupportedPolicies(policies: NamedPolicy[]): Unsupported[] {
  return policies.flatMap(({ type, properties, path }) => {
    if (LACKING_TYPES.has(type)) return [{ path: `${path}.type`, what: type }];
    return POLICY_TYPES.get(type)?.unsupported?.(properties ?? {}, path) ?? [];
  });
}

export function parsePolicies(policies: NamedPolicy[]): Policies {
  requireUniqueNames(policies, 'spec.policies');
  return parseEach(policies);
}

/** Reads only the policies that a deletion must honour, so that no other mistake holds it up. */
export function parseProtections(policies: NamedPolicy[]): Governance {
  return parseEach(policies.filter(({ type }) => POLICY_TYPES.get(type)?.objects === 'protects'));
}

function parseEach(policies: NamedPolicy[]): Policies {
  const empty = policies.find(({ properties }) => !properties);
  if (empty) throw new ApplicationError(`${empty.path}.properties: policy "${empty.name}" needs properties`);
  const builtIn = policies.flatMap((policy) => {
    const peers = policies.filter(({ type }) => type === policy.type).map(({ properties }) => properties ?? {});
    const effects = POLICY_TYPES.get(policy.type)?.parse(policy.properties, policy.path, peers);
    return effects ? [{ ...policy, effects }] : [];
  });
  return {
    builtIn,
    custom: policies.filter(isCustom),
    treat: (subject) => firstOfEach(builtIn.map(({ effects }) => effects.treat?.(subject))),
    collection: firstOfEach(builtIn.map(({ effects }) => effects.collection)),
  };
}
