import type { PolicyType } from './policy.ts';
import { treatingSelected } from './rules.ts';

export const readOnly: PolicyType = { objects: 'protects', parse: treatingSelected({ isReadOnly: true }) };
