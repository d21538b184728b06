import type { PolicyType } from './policy.ts';
import { treatingSelected } from './rules.ts';

export const takeOver: PolicyType = { objects: 'treats', parse: treatingSelected({ mayAdopt: true }) };
