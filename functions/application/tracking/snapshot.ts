// What an ApplicationRevision holds, and when two say the same. Pure.
import { isSameJson, type KubeObject, type NewObject } from 'zeroloop';
import { baseOf, DEFINITION_KINDS, type Wanted } from '../definitions/index.ts';
import type { App } from '../kinds.ts';
import type { Definitions } from '../model.ts';
import { hashOf } from '../rendering/hash.ts';
import { isSameSpec } from './spec.ts';

/** On each of `referredObjects`: which selector found it. */
export const SELECTED_BY = 'zeroloop.dev/selected-by';
const KUBECTL_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const FIELDS = {
  components: 'componentDefinitions',
  traits: 'traitDefinitions',
  policies: 'policyDefinitions',
} as const;
const GROUPS = ['components', 'traits', 'policies'] as const;

type Copies = Record<string, NewObject>;

export interface References {
  workflow?: NewObject;
  /** By `namespace/name`. */
  policies?: Copies;
  referredObjects?: NewObject[];
}

export interface Snapshot extends References, Partial<Record<(typeof FIELDS)[keyof Definitions], Copies>> {
  application?: NewObject;
}

export function snapshotOf(app: App, definitions: Definitions, references: References): Snapshot {
  const copies = (group: keyof Definitions): Copies =>
    Object.fromEntries([...definitions[group]].map(([type, definition]) => [type, copyOf(definition)]));
  return {
    application: copyOf(app),
    ...Object.fromEntries(GROUPS.map((group) => [FIELDS[group], copies(group)])),
    ...references,
  };
}

export function copyOf(object: KubeObject, fields = ['spec']): NewObject {
  const { apiVersion, kind, metadata } = object;
  const { name, namespace, labels } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, annotations: annotationsOf(object) },
    ...Object.fromEntries(fields.map((field) => [field, object[field]])),
  };
}

export function annotationsOf({ metadata }: KubeObject): Record<string, string> {
  const all = Object.entries(metadata.annotations ?? {});
  return Object.fromEntries(all.filter(([key]) => key !== KUBECTL_APPLIED && !key.startsWith('zeroloop.dev/')));
}

/** Those of the wanted definitions that it holds. */
export function definitionsIn(snapshot: Snapshot, wanted: Wanted): Definitions {
  function copiesIn(group: keyof Definitions): Map<string, KubeObject> {
    const copies = new Map(Object.entries(snapshot[FIELDS[group]] ?? {}));
    const types = [...new Set(wanted[group])];
    const { apiVersion, kind } = DEFINITION_KINDS[group];
    return new Map(
      types.flatMap((type): [string, KubeObject][] => {
        // KubeVela's controller files `worker@v2` under `worker`, so of two versions it keeps one, and does not say which.
        const name = baseOf(type);
        const versions = types.filter((other) => baseOf(other) === name);
        const isExact = versions.every((version) => copies.has(version));
        const copy = isExact ? copies.get(type) : versions.length === 1 && copies.get(name);
        return copy ? [[type, { ...copy, apiVersion, kind, metadata: { ...copy.metadata, name } } as KubeObject]] : [];
      }),
    );
  }
  return { components: copiesIn('components'), traits: copiesIn('traits'), policies: copiesIn('policies') };
}

export function typesIn({ components, traits, policies }: Definitions): Wanted {
  return { components: [...components.keys()], traits: [...traits.keys()], policies: [...policies.keys()] };
}

/** The spec, and the Workflow and Policy objects that it names. */
export function hasSameSource(stored: Snapshot, wanted: Snapshot): boolean {
  const essence = ({ application, workflow, policies = {} }: Snapshot): object => ({
    spec: application?.spec,
    mode: workflow?.mode,
    steps: workflow?.steps,
    policies: Object.keys(policies)
      .sort()
      .map((name) => ({ name, type: policies[name]?.type, properties: policies[name]?.properties })),
  });
  return isSameSpec(essence(stored), essence(wanted));
}

export function hasSameObjects(stored: Snapshot, wanted: Snapshot): boolean {
  return isSameJson(stored.referredObjects ?? [], wanted.referredObjects ?? []);
}

/** It shows in the status and in labels, so it leaves out what Secrets hold: a short value could be guessed from it. */
export function revisionHashOf(snapshot: Snapshot): string {
  const referredObjects = snapshot.referredObjects?.map((one) => (isSecret(one) ? { ...one, data: undefined } : one));
  return hashOf({ ...snapshot, referredObjects });
}

export function hasSameSecrets(stored: Snapshot, wanted: Snapshot): boolean {
  const dataIn = ({ referredObjects = [] }: Snapshot): unknown[] =>
    referredObjects.filter(isSecret).map(({ data }) => data ?? {});
  return isSameJson(dataIn(stored), dataIn(wanted));
}

function isSecret({ kind }: NewObject): boolean {
  return kind === 'Secret';
}

/** KubeVela's controller does not follow referred objects, so taking over from it must not roll out their changes. */
export function hasInheritedObjects({ referredObjects = [] }: Snapshot): boolean {
  return referredObjects.some(({ metadata }) => !metadata.annotations?.[SELECTED_BY]);
}

/** One that it does not hold cannot be said to have changed. */
export function hasSameDefinitions(stored: Snapshot, definitions: Definitions): boolean {
  const frozen = definitionsIn(stored, typesIn(definitions));
  return GROUPS.every((group) =>
    [...frozen[group]].every(([type, { spec }]) => isSameSpec(spec, definitions[group].get(type)?.spec)),
  );
}
