import { defineKind, type ObjectOf } from 'zeroloop';
import * as z from 'zod/mini';

const GROUP = { apiVersion: 'litmuschaos.io/v1alpha1', namespaced: true };
const text = z.optional(z.string());
const instant = z.string().check(z.refine((value) => !Number.isNaN(Date.parse(value)), 'not an RFC 3339 time'));
const time = z.optional(instant);
const integer = z.optional(z.union([z.number(), z.bigint()], 'expected an integer'));

const interval = z.object({
  minute: z.optional(z.object({ everyNthMinute: integer })),
  hour: z.optional(z.object({ everyNthHour: integer, minuteOfTheHour: integer })),
});

const repeat = z.object({
  timeRange: z.optional(z.object({ startTime: time, endTime: time })),
  properties: z.optional(
    z.object({ minChaosInterval: z.optional(z.union([interval, z.string()])), random: z.optional(z.boolean()) }),
  ),
  workHours: z.optional(z.object({ includedHours: text })),
  workDays: z.optional(z.object({ includedDays: text })),
});

const status = z.object({
  schedule: z.optional(
    z.object({
      status: text,
      startTime: time,
      endTime: time,
      runInstances: z.optional(z.number()),
      expectedNextRunTime: time,
    }),
  ),
  lastScheduleTime: time,
  lastScheduleCompletionTime: time,
  active: z.optional(
    z.array(
      z.object({ apiVersion: text, kind: text, namespace: text, name: z.string(), uid: text, resourceVersion: text }),
    ),
  ),
  // What the claim protocol needs and Litmus has no field for.
  zeroloop: z.optional(
    z.object({
      claimTime: time,
      withdrawnClaim: z.optional(z.object({ name: z.string(), time: instant })),
      lastEngine: z.optional(z.object({ name: z.string(), uid: z.string(), creationTimestamp: instant })),
    }),
  ),
});

export const ChaosSchedule = defineKind({
  ...GROUP,
  kind: 'ChaosSchedule',
  plural: 'chaosschedules',
  schema: z.object({
    spec: z.optional(
      z.object({
        scheduleState: text,
        concurrencyPolicy: text,
        schedule: z.optional(
          z.object({
            now: z.optional(z.boolean()),
            once: z.optional(z.object({ executionTime: time })),
            repeat: z.optional(repeat),
          }),
        ),
        engineTemplateSpec: z.optional(z.object({})),
      }),
    ),
    status: z.optional(status),
  }),
});

export const ChaosEngine = defineKind({
  ...GROUP,
  kind: 'ChaosEngine',
  plural: 'chaosengines',
  // Any value will do, so that an odd engine cannot stall its schedule.
  schema: z.object({
    spec: z.optional(z.object({ engineState: z.optional(z.unknown()) })),
    status: z.optional(z.object({ engineStatus: z.optional(z.unknown()) })),
  }),
});

export type Schedule = ObjectOf<typeof ChaosSchedule>;
export type Engine = ObjectOf<typeof ChaosEngine>;
export type Status = z.input<typeof status>;
export type RepeatSpec = z.input<typeof repeat>;

/** A Kubernetes Event that is yet to be recorded. */
export interface Note {
  reason: string;
  message: string;
}
