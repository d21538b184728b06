import { defineKind, type ObjectOf } from 'zeroloop';
import * as z from 'zod/mini';

const names = z.nullish(z.array(z.string()));

export const Cluster = defineKind({
  apiVersion: 'cluster.karmada.io/v1alpha1',
  kind: 'Cluster',
  plural: 'clusters',
  namespaced: false,
  schema: z.object({
    status: z.nullish(
      z.object({
        // Karmada does not validate writes to a Cluster's status, so a condition may lack either field.
        conditions: z.nullish(z.array(z.object({ type: z.nullish(z.string()), status: z.nullish(z.string()) }))),
        remedyActions: names,
      }),
    ),
  }),
});
export type Cluster = ObjectOf<typeof Cluster>;

const conditionMatch = z.object({
  conditionType: z.string(),
  operator: z.enum(['Equal', 'NotEqual']),
  conditionStatus: z.string(),
});
export type ConditionMatch = z.input<typeof conditionMatch>;

export const Remedy = defineKind({
  apiVersion: 'remedy.karmada.io/v1alpha1',
  kind: 'Remedy',
  plural: 'remedies',
  namespaced: false,
  schema: z.object({
    spec: z.object({
      clusterAffinity: z.nullish(z.object({ clusterNames: names })),
      decisionMatches: z.nullish(z.array(z.object({ clusterConditionMatch: z.nullish(conditionMatch) }))),
      actions: names,
    }),
  }),
});
export type Remedy = ObjectOf<typeof Remedy>;
