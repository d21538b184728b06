import { defineKind, type ObjectOf } from 'zeroloop';
import * as z from 'zod/mini';

/** Begins every KubeEye label and annotation. */
export const PREFIX = 'kubeeye.kubesphere.io/';
export const PLAN_LABEL = `${PREFIX}plan-name`;
export const FINALIZER = 'kubeeye.finalizers.kubesphere.io';
/** The longest label value, and the longest label key after its prefix. */
export const LONGEST_LABEL = 63;

const GROUP = { apiVersion: 'kubeeye.kubesphere.io/v1alpha2', namespaced: false };
const text = z.optional(z.string());
const time = z.optional(
  z.string().check(z.refine((value) => !Number.isNaN(Date.parse(value)), 'not an RFC 3339 time')),
);

export const InspectPlan = defineKind({
  ...GROUP,
  kind: 'InspectPlan',
  plural: 'inspectplans',
  schema: z.object({
    spec: z.optional(
      z.object({
        one: time,
        schedule: text,
        suspend: z.optional(z.boolean()),
        ruleNames: z.optional(z.array(z.object({ name: text }))),
        clusterName: z.optional(z.array(z.object({ name: text }))),
        timeout: text,
        maxTasks: z.optional(z.union([z.number(), z.bigint()], 'expected an integer')),
      }),
    ),
    status: z.optional(
      z.object({
        lastScheduleTime: time,
        nextScheduleTime: time,
        lastTaskName: text,
        lastTaskStatus: text,
        TaskNames: z.optional(z.array(z.object({ name: text, taskStatus: text }))),
      }),
    ),
  }),
});

export const InspectTask = defineKind({
  ...GROUP,
  kind: 'InspectTask',
  plural: 'inspecttasks',
  schema: z.object({
    spec: z.optional(z.object({ timeout: text })),
    status: z.optional(
      z.object({ status: text, endTimestamp: text, jobPhase: z.optional(z.array(z.object({ phase: text }))) }),
    ),
  }),
});

export const InspectRule = defineKind({ ...GROUP, kind: 'InspectRule', plural: 'inspectrules' });

export type Plan = ObjectOf<typeof InspectPlan>;
export type PlanStatus = NonNullable<Plan['status']>;
export type Task = ObjectOf<typeof InspectTask>;

/** The distinct names in a list such as `spec.ruleNames`, from an object that may be malformed. */
export function namesIn(section: unknown, field: string): Set<string> {
  const list = (section as Record<string, unknown> | null | undefined)?.[field];
  return new Set(Array.isArray(list) ? list.map((item) => item?.name).filter((name) => typeof name === 'string') : []);
}
