import * as z from 'zod/mini';
import { parseProperties } from '../properties.ts';
import { parseFieldPath } from './field-path.ts';
import type { PolicyEffects, PolicyType } from './policy.ts';
import { choiceOf, selectorSchema, selects } from './rules.ts';

export const applyOnce: PolicyType = {
  objects: 'treats',

  parse(properties, path, peers): PolicyEffects {
    const strategy = z.strictObject({
      path: z.array(z.string()),
      affect: choiceOf('onUpdate', 'onStateKeep', 'always'),
    });
    const schema = z.strictObject({
      enable: z.nullish(z.boolean()),
      rules: z.nullish(z.array(z.strictObject({ selector: z.nullish(selectorSchema()), strategy }))),
    });
    const rules = (parseProperties(schema, properties, path).rules ?? []).map(({ selector, strategy }, at) => {
      const where = `${path}.properties.rules[${at}].strategy.path`;
      const paths = strategy.path.map((text, index) =>
        text === '*' ? [] : parseFieldPath(text, `${where}[${index}]`),
      );
      const { affect } = strategy;
      const leaves = { update: affect === 'onStateKeep' ? [] : paths, repair: affect === 'onUpdate' ? [] : paths };
      return { selector, treatment: { leaves } };
    });

    if (!peers.some(({ enable }) => enable)) return {};
    if (!peers.some((peer) => peer.rules)) return { treat: () => ({ isUnrepaired: true }) };
    return { treat: (subject) => rules.find(({ selector }) => selects(selector, subject))?.treatment };
  },
};
