import type { PolicyType } from './policy.ts';
import { treatingSelected } from './rules.ts';

export const sharedResource: PolicyType = { objects: 'protects', parse: treatingSelected({ isShared: true }) };
