import * as z from 'zod/mini';
import { ApplicationError } from './model.ts';

/** The `properties` of a built-in policy or step at `path`, or an error that names the field. */
export function parseProperties<T>(schema: z.ZodMiniType<T>, properties: unknown, path: string): T {
  const result = z.safeParse(schema, properties ?? {}, { error: complaintOf });
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => {
    const field = issue.path.map((part) => (typeof part === 'number' ? `[${part}]` : `.${String(part)}`)).join('');
    return `${path}.properties${field}: ${issue.message}`;
  });
  throw new ApplicationError(problems.join('; '));
}

function complaintOf(issue: z.core.$ZodRawIssue): string {
  if (issue.code === 'unrecognized_keys') {
    const known = Object.keys((issue.inst as z.core.$ZodObject | undefined)?._zod.def.shape ?? {});
    return `unknown field ${issue.keys.join(', ')}${known.length > 0 ? ` (known: ${known.join(', ')})` : ''}`;
  }
  if (issue.code === 'invalid_value')
    return `must be one of ${issue.values.filter((value) => value !== '').join(', ')}`;
  if (issue.code === 'invalid_type') return `expected ${issue.expected === 'record' ? 'object' : issue.expected}`;
  if (issue.code === 'too_small') return `must be at least ${issue.minimum}`;
  return 'is not valid';
}

/** Names identify components, policies and steps in labels and status, so each may be used once. */
export function requireUniqueNames(items: { name: string }[], path: string): void {
  const seen = new Set<string>();
  for (const [index, { name }] of items.entries()) {
    if (seen.has(name)) throw new ApplicationError(`${path}[${index}].name: "${name}" is used twice`);
    seen.add(name);
  }
}
