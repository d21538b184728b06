import { defineKind, type ObjectOf } from 'zeroloop';
import * as z from 'zod/mini';

/** The annotation that asks for the workflow to run again. */
export const RESTART = 'app.oam.dev/restart-workflow';

const GROUP = { apiVersion: 'core.oam.dev/v1beta1', namespaced: true };
const text = z.optional(z.string());
const names = z.optional(z.array(z.string()));
const properties = z.nullish(z.record(z.string(), z.unknown()));
const inputs = z.optional(z.array(z.object({ from: z.string(), parameterKey: text })));
const outputs = z.optional(z.array(z.object({ name: z.string(), valueFrom: z.string() })));

const TraitSchema = z.object({ type: z.string(), properties });
const ComponentSchema = z.object({
  name: z.string(),
  type: z.string(),
  properties,
  traits: z.optional(z.array(TraitSchema)),
  dependsOn: names,
  inputs,
  outputs,
  scopes: z.optional(z.record(z.string(), z.string())),
  externalRevision: text,
});
const PolicySchema = z.object({ name: text, type: z.string(), properties });
const stepFields = {
  name: text,
  type: z.string(),
  properties,
  dependsOn: names,
  inputs,
  outputs,
  if: text,
  timeout: text,
};
const StepSchema = z.object({ ...stepFields, mode: text, subSteps: z.optional(z.array(z.object(stepFields))) });

export const Application = defineKind({
  ...GROUP,
  kind: 'Application',
  plural: 'applications',
  schema: z.object({
    spec: z.object({
      components: z.array(ComponentSchema),
      policies: z.optional(z.array(PolicySchema)),
      workflow: z.optional(
        z.object({
          ref: text,
          mode: z.optional(z.object({ steps: text, subSteps: text })),
          steps: z.optional(z.array(StepSchema)),
        }),
      ),
    }),
  }),
});

export const ApplicationRevision = defineKind({
  ...GROUP,
  kind: 'ApplicationRevision',
  plural: 'applicationrevisions',
});
export const ResourceTracker = defineKind({
  ...GROUP,
  kind: 'ResourceTracker',
  plural: 'resourcetrackers',
  namespaced: false,
});

export const ConfigMap = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });

export type App = ObjectOf<typeof Application>;
export type Component = z.input<typeof ComponentSchema>;
export type Trait = z.input<typeof TraitSchema>;
export type Policy = z.input<typeof PolicySchema>;
export type Step = z.input<typeof StepSchema>;
