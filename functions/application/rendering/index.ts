import type { Cue } from '../cue/index.ts';
import { ApplicationError, type Instance, type Manifest, type Rendered } from '../model.ts';
import { renderComponent } from './component.ts';
import type { RenderInputs } from './inputs.ts';
import { inLockstep } from './lockstep.ts';
import { type NamedPolicy, renderPolicy } from './policy.ts';

export type { ExtraIdentity, RenderInputs } from './inputs.ts';

/** In the order given. One component's error does not stop the others. Nothing is written. */
export function renderComponents(
  instances: Instance[],
  inputs: RenderInputs,
): Promise<(Rendered | ApplicationError)[]> {
  return inLockstep(
    inputs.cue,
    instances.map((instance) => (cue: Cue) => renderComponent(instance, { ...inputs, cue })),
  );
}

/** The objects of all the custom policies. Throws the first one's `ApplicationError`. */
export async function renderPolicies(policies: NamedPolicy[], inputs: RenderInputs): Promise<Manifest[]> {
  const results = await inLockstep(
    inputs.cue,
    policies.map((policy) => (cue: Cue) => renderPolicy(policy, { ...inputs, cue })),
  );
  return results.flatMap((result) => {
    if (result instanceof ApplicationError) throw result;
    return result;
  });
}
