import * as z from 'zod/mini';
import { ApplicationError } from '../model.ts';
import { parseProperties } from '../properties.ts';
import type { PolicyEffects, PolicyType } from './policy.ts';

const names = z.array(z.string().check(z.minLength(1))).check(z.minLength(1));
const Properties = z.strictObject({ keys: names, selector: names });

export const replication: PolicyType = {
  parse(properties, path): PolicyEffects {
    const { keys, selector } = parseProperties(Properties, properties, path);
    return {
      replicate(components): Map<string, string[]> {
        const chosen = components.filter(({ name }) => selector.includes(name));
        if (chosen.length === 0) throw new ApplicationError(`${path}.properties.selector: it selects no component`);
        return new Map(chosen.map(({ name }) => [name, keys]));
      },
    };
  },
};
