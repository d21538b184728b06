// One DefinitionRevision, in KubeVela's format.
import type { Api, Kind, KubeObject, NewObject } from 'zeroloop';
import type { Revision } from '../model.ts';
import { hashOf } from '../rendering/hash.ts';
import { copyOf } from '../tracking/snapshot.ts';
import { isSameSpec } from '../tracking/spec.ts';
import { ComponentDefinition, DefinitionRevision, TraitDefinition } from './kinds.ts';

interface Spec extends Omit<Revision, 'name'> {
  definitionType: string;
  [field: string]: unknown;
}

function formatOf({ kind }: Kind): { type: string; field: string; label: string } {
  if (kind === ComponentDefinition.kind) {
    return { type: 'Component', field: 'componentDefinition', label: 'componentdefinition.oam.dev/name' };
  }
  return kind === TraitDefinition.kind
    ? { type: 'Trait', field: 'traitDefinition', label: 'trait.oam.dev/name' }
    : { type: 'Policy', field: 'policyDefinition', label: 'policydefinition.oam.dev/name' };
}

/** It has no owner, so a definition that is deleted and made again does not give `-v1` a new meaning. */
export function newRevision(kind: Kind, definition: KubeObject, name: string, revision: number): NewObject {
  const { type, field, label } = formatOf(kind);
  const { namespace, labels } = definition.metadata;
  return {
    metadata: { name, namespace, labels: { ...labels, [label]: definition.metadata.name } },
    spec: { revision, revisionHash: hashOf(definition.spec), definitionType: type, [field]: copyOf(definition) },
  };
}

/** `undefined` if it holds something else: a trait and a component of one name compete for the same revision names. */
export function definitionIn(revision: KubeObject | undefined, kind: Kind, name: string): KubeObject | undefined {
  const { type, field } = formatOf(kind);
  const spec = revision?.spec as Spec | undefined;
  const copy = spec?.definitionType === type ? (spec[field] as KubeObject | undefined) : undefined;
  if (!copy || (copy.metadata?.name ?? name) !== name) return undefined;
  return { ...copy, apiVersion: kind.apiVersion, kind: kind.kind, metadata: { ...copy.metadata, name } };
}

/** KubeVela's hashes are not ours, so contents decide. Our own hash answers for fields that the revision's CRD dropped. */
export function holds(revision: KubeObject, kind: Kind, { metadata, spec }: KubeObject): boolean {
  const copy = definitionIn(revision, kind, metadata.name);
  return copy !== undefined && (isSameSpec(copy.spec, spec) || summaryOf(revision).revisionHash === hashOf(spec));
}

/** As a definition's `status.latestRevision`. */
export function summaryOf({ metadata: { name }, spec }: KubeObject): Revision {
  const { revision = 0, revisionHash = '' } = (spec ?? {}) as Partial<Spec>;
  return { name, revision, revisionHash };
}

/** Newest first. */
export async function revisionsOf(api: Api, kind: Kind, name: string, namespace?: string): Promise<KubeObject[]> {
  const all = await api.list(DefinitionRevision, { namespace, labels: { [formatOf(kind).label]: name } });
  return all.sort((a, b) => summaryOf(b).revision - summaryOf(a).revision);
}
