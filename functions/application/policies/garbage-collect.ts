import * as z from 'zod/mini';
import { parseProperties } from '../properties.ts';
import type { PolicyEffects, PolicyType } from './policy.ts';
import { choiceOf, selectorSchema, selects } from './rules.ts';
import type { Treatment } from './treatment.ts';

const LIFETIMES = { onAppUpdate: 'version', onAppDelete: 'application', never: 'unlimited' } as const;

export const garbageCollect: PolicyType = {
  objects: 'protects',

  parse(properties, path): PolicyEffects {
    const rule = z.strictObject({
      selector: selectorSchema(),
      strategy: choiceOf('onAppUpdate', 'onAppDelete', 'never'),
      propagation: choiceOf('orphan', 'cascading'),
    });
    const schema = z.strictObject({
      rules: z.nullish(z.array(rule)),
      keepLegacyResource: z.nullish(z.boolean()),
      continueOnFailure: z.nullish(z.boolean()),
      order: choiceOf('dependency'),
      applicationRevisionLimit: z.nullish(z.int().check(z.minimum(0))),
    });
    const spec = parseProperties(schema, properties, path);
    return {
      // A `false` is left unset, so that another policy of this type can still turn it on.
      collection: {
        keepsLegacy: spec.keepLegacyResource || undefined,
        followsFailure: spec.continueOnFailure || undefined,
        isOrdered: spec.order === 'dependency' || undefined,
        spareRevisions: spec.applicationRevisionLimit ?? undefined,
      },
      treat(subject): Treatment {
        const matching = (spec.rules ?? []).filter(({ selector }) => selects(selector, subject));
        const propagation = matching.find((each) => each.propagation)?.propagation;
        return {
          lifetime: matching[0] && LIFETIMES[matching[0].strategy || 'onAppUpdate'],
          isOrphaned: propagation ? propagation === 'orphan' : undefined,
        };
      },
    };
  },
};
