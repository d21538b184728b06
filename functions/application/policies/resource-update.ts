import * as z from 'zod/mini';
import { parseProperties } from '../properties.ts';
import { parseFieldPath } from './field-path.ts';
import type { PolicyEffects, PolicyType } from './policy.ts';
import { choiceOf, selectorSchema, selects } from './rules.ts';

export const resourceUpdate: PolicyType = {
  objects: 'treats',

  parse(properties, path): PolicyEffects {
    const strategy = z.strictObject({
      op: choiceOf('patch', 'replace'),
      recreateFields: z.nullish(z.array(z.string())),
    });
    const rule = z.strictObject({ selector: selectorSchema(), strategy: z.nullish(strategy) });
    const spec = parseProperties(z.strictObject({ rules: z.nullish(z.array(rule)) }), properties, path);
    const rules = (spec.rules ?? []).map(({ selector, strategy }, at) => {
      const where = `${path}.properties.rules[${at}].strategy.recreateFields`;
      const recreatedFor = (strategy?.recreateFields ?? []).map((text, index) =>
        parseFieldPath(text, `${where}[${index}]`),
      );
      return { selector, treatment: { isReplaced: strategy?.op === 'replace', recreatedFor } };
    });
    return { treat: (subject) => rules.find(({ selector }) => selects(selector, subject))?.treatment };
  },
};
