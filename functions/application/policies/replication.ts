import * as z from 'zod/mini';
import { ApplicationError } from '../model.ts';
import { parseProperties } from '../properties.ts';
import type { PolicyEffects, PolicyType } from './policy.ts';

const LABEL_VALUE = /^(?=.{1,63}$)[a-z0-9]([\w.-]*[a-z0-9])?$/i;

export const replication: PolicyType = {
  parse(properties, path): PolicyEffects {
    const names = z.array(z.string()).check(z.minLength(1));
    const { keys, selector } = parseProperties(z.strictObject({ keys: names, selector: names }), properties, path);
    const bad = keys.findIndex((key) => !LABEL_VALUE.test(key));
    if (bad >= 0) throw new ApplicationError(`${path}.properties.keys[${bad}]: must be fit for a label's value`);
    return {
      replicate(components): Map<string, string[]> {
        const chosen = components.filter(({ name }) => selector.includes(name));
        if (chosen.length === 0) throw new ApplicationError(`${path}.properties.selector: it selects no component`);
        return new Map(chosen.map(({ name }) => [name, keys]));
      },
    };
  },
};
