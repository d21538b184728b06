import { defineKind, type ObjectOf } from 'zeroloop';
import * as z from 'zod/mini';

export const FINALIZER = 'multicluster.x-k8s.io/work-cleanup';
export const SPEC_HASH = 'multicluster.x-k8s.io/spec-hash';
export const DELETION_POLICY = 'zeroloop.dev/deletion-policy';
export const PREEXISTING = 'zeroloop.dev/preexisting';
export const SEEN = 'zeroloop.dev/seen';

export const GROUP = 'multicluster.x-k8s.io';
const apiVersion = `${GROUP}/v1alpha1`;
const text = z.optional(z.string());

const identifier = z.object({
  ordinal: z.number(),
  group: text,
  version: text,
  kind: text,
  resource: text,
  namespace: text,
  name: text,
});

const conditions = z.optional(
  z.array(
    z.object({
      type: z.string(),
      status: z.string(),
      message: text,
      observedGeneration: z.optional(z.number()),
      lastTransitionTime: text,
    }),
  ),
);

export const Work = defineKind({
  apiVersion,
  kind: 'Work',
  plural: 'works',
  namespaced: true,
  schema: z.object({
    // Each manifest is checked by itself, so that a bad one stops no other.
    spec: z.optional(z.object({ workload: z.optional(z.object({ manifests: z.optional(z.array(z.unknown())) })) })),
    status: z.optional(
      z.object({ conditions, manifestConditions: z.optional(z.array(z.object({ identifier, conditions }))) }),
    ),
  }),
});

export const AppliedWork = defineKind({
  apiVersion,
  kind: 'AppliedWork',
  plural: 'appliedworks',
  namespaced: false,
  schema: z.object({
    spec: z.optional(z.object({ workName: text, workNamespace: text })),
    status: z.optional(z.object({ appliedResources: z.optional(z.array(z.extend(identifier, { uid: text }))) })),
  }),
});

export type Work = ObjectOf<typeof Work>;
export type AppliedWork = ObjectOf<typeof AppliedWork>;
export type Identifier = z.input<typeof identifier>;
export type LedgerEntry = Identifier & { uid?: string | undefined };

/** What makes two identifiers the same object: never its version or its place in the Work. */
export function keyOf({ group, kind, namespace, name }: Omit<Identifier, 'ordinal'>): string {
  return JSON.stringify([group ?? '', kind ?? '', namespace ?? '', name ?? '']);
}

export function isKind(id: Identifier, group: string, kind: string): boolean {
  return (id.group ?? '') === group && id.kind === kind;
}

export function apiVersionOf({ group, version = '' }: Identifier): string {
  return group ? `${group}/${version}` : version;
}

export function nameOf({ kind, namespace, name }: Identifier): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
