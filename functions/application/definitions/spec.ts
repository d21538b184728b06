import type { KubeObject } from 'zeroloop';
import * as z from 'zod/mini';
import { ApplicationError } from '../model.ts';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const reference = z.optional(z.record(z.string(), z.unknown()));

const TerraformSchema = z.object({
  configuration: text,
  type: text,
  path: text,
  writeConnectionSecretToRef: reference,
  providerRef: reference,
  gitCredentialsSecretReference: reference,
});
const SpecSchema = z.object({
  schematic: z.optional(
    z.looseObject({ cue: z.optional(z.object({ template: z.string() })), terraform: z.optional(TerraformSchema) }),
  ),
  extension: z.optional(z.looseObject({ template: text })),
  stage: z.optional(z.enum(['', 'PreDispatch', 'DefaultDispatch', 'PostDispatch'])),
  workloadRefPath: text,
  manageWorkload: flag,
  controlPlaneOnly: flag,
  manageHealthCheck: flag,
  scope: text,
});

export type DefinitionSpec = z.infer<typeof SpecSchema>;
export type Terraform = z.infer<typeof TerraformSchema>;

/** The fields that rendering reads, of any of the three kinds. */
export function specOf(definition: KubeObject): DefinitionSpec {
  const parsed = SpecSchema.safeParse(definition.spec ?? {});
  if (parsed.success) return parsed.data;
  const fields = parsed.error.issues.map(({ path }) => ['spec', ...path].join('.'));
  throw new ApplicationError(`definition "${definition.metadata.name}" has an invalid ${fields.join(', ')}`);
}

/** Definitions older than `schematic` keep their CUE in `extension`. */
export function templateOf(spec: DefinitionSpec): string | undefined {
  return spec.schematic?.cue?.template ?? spec.extension?.template;
}
