import type { KubeObject } from 'zeroloop';
import * as z from 'zod/mini';
import type { Verdict } from './rules.ts';

/** In the order in which they are tried. */
export const TERRAFORM_VERSIONS = ['terraform.core.oam.dev/v1beta2', 'terraform.core.oam.dev/v1beta1'];

const Configuration = z.object({
  status: z.object({
    observedGeneration: z.optional(z.number()),
    apply: z.optional(z.object({ state: z.optional(z.string()), message: z.optional(z.string()) })),
  }),
});

export function configurationVerdict(live: KubeObject, revision: string): Verdict {
  const { apply, observedGeneration } = z.safeParse(Configuration, live).data?.status ?? {};
  const isObserved = !observedGeneration || observedGeneration === live.metadata.generation;
  const isCurrent = (live.metadata.labels?.['app.oam.dev/appRevision'] ?? revision) === revision;
  return {
    healthy: apply?.state === 'Available' && isObserved && isCurrent,
    ...(apply?.message && { message: apply.message }),
  };
}
