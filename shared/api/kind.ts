import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { $ZodType, input } from 'zod/v4/core';

/** Metadata as it is on the wire: times are text, and a stored object always has an identity. */
export interface Metadata
  extends Omit<V1ObjectMeta, 'creationTimestamp' | 'deletionTimestamp' | 'managedFields' | 'name'> {
  name: string;
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
  deletionTimestamp?: string;
  managedFields?: { manager?: string; operation?: string; subresource?: string; [field: string]: unknown }[];
}

/** An object exactly as the API server sent it. An integer beyond 2^53 is a `bigint`. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

/** An object not yet stored. Its `apiVersion` and `kind` come from the kind it is written as. */
export interface NewObject {
  metadata: Partial<Metadata> & { name: string };
  [field: string]: unknown;
}

/** Names one object of a known kind. An object's `metadata` is one. */
export interface ObjectKey {
  name: string;
  namespace?: string | undefined;
}

export interface ObjectRef extends ObjectKey {
  apiVersion: string;
  kind: string;
}

export interface KindNames {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

export interface Kind<T extends KubeObject = KubeObject> extends KindNames {
  /** Checks every object that is read. It never changes one, so its defaults and transforms do not apply. */
  schema?: $ZodType | undefined;
  /** The same kind without its schema, for reads that one malformed object must not stop. */
  unchecked: Kind;
  /** Carries the type only. */
  readonly '~object'?: T;
}

export type ObjectOf<K> = K extends Kind<infer T> ? T : never;

/**
 * @example
 * const Backup = defineKind({
 *   apiVersion: 'example.com/v1', kind: 'Backup', plural: 'backups', namespaced: true,
 *   schema: z.object({ spec: z.object({ schedule: z.string() }) }),
 * });
 */
export function defineKind<S extends $ZodType>(names: KindNames & { schema: S }): Kind<input<S> & KubeObject>;
export function defineKind(names: KindNames): Kind;
export function defineKind({ apiVersion, kind, plural, namespaced, schema }: KindNames & { schema?: $ZodType }): Kind {
  const unchecked: Kind = {
    apiVersion,
    kind,
    plural,
    namespaced,
    get unchecked(): Kind {
      return unchecked;
    },
  };
  return schema ? { ...unchecked, schema } : unchecked;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

/** Versions of one kind are views of the same objects. */
export function isSameKind(
  a: Pick<ObjectRef, 'apiVersion' | 'kind'>,
  b: Pick<ObjectRef, 'apiVersion' | 'kind'>,
): boolean {
  return a.kind === b.kind && groupOf(a.apiVersion) === groupOf(b.apiVersion);
}

export function refTo(kind: KindNames, { name, namespace }: ObjectKey): ObjectRef {
  return { apiVersion: kind.apiVersion, kind: kind.kind, ...(kind.namespaced && { namespace }), name };
}

/** `namespace/name`, which is also the order in which the API server lists. */
export function keyText({ name, namespace }: ObjectKey): string {
  return namespace ? `${namespace}/${name}` : name;
}
