import type { KubeObject } from 'zeroloop';
import * as z from 'zod/mini';
import type { Stage } from '../model.ts';
import type { Rules } from './rules.ts';

const text = z.optional(z.string());
const Schema = z.object({
  spec: z.object({
    status: z.nullish(z.object({ details: text, healthPolicy: text, customStatus: text })),
    stage: text,
    schematic: z.nullish(z.object({ terraform: z.optional(z.unknown()) })),
    workload: z.nullish(z.object({ definition: z.nullish(z.object({ apiVersion: text, kind: text })) })),
  }),
});

/** What health needs of a ComponentDefinition or a TraitDefinition. */
export interface HealthDefinition {
  status: Rules;
  stage: Stage;
  isTerraform: boolean;
  workload: { apiVersion: string; kind: string };
}

export function readDefinition(definition: KubeObject | undefined): HealthDefinition {
  const { status, stage, schematic, workload } = z.parse(Schema, definition).spec;
  return {
    status: status ?? {},
    stage: stage === 'PreDispatch' || stage === 'PostDispatch' ? stage : 'DefaultDispatch',
    isTerraform: Boolean(schematic?.terraform),
    workload: { apiVersion: workload?.definition?.apiVersion ?? '', kind: workload?.definition?.kind ?? '' },
  };
}
