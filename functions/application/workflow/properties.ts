import * as z from 'zod/mini';
import { parseProperties } from '../properties.ts';
import type { Fields, StepSpec } from './step.ts';

/** Checks the step's properties now, but for those that its inputs will fill in. The result checks them all. */
export function propertiesReader<T>(
  schema: z.ZodMiniType<T>,
  { properties, inputs, path }: StepSpec,
): (filled: Fields) => T {
  const isOpen = (field: PropertyKey[], given: unknown): boolean =>
    inputs.some(({ into }) => {
      const isOnTheWay = into?.every((part, at) => at >= field.length || part === field[at]);
      // What an input goes into may be missing so far, but must not be wrong.
      return into && isOnTheWay && (into.length <= field.length || given === undefined || given === null);
    });
  // Taken before zod words them, which is for `parseProperties` to do.
  const issues: z.core.$ZodRawIssue[] = [];
  void z.safeParse(schema, properties, { error: (issue) => void issues.push(issue) }).error;
  const certain = issues.filter((issue) => !isOpen(issue.path ?? [], issue.input));
  const known = z.unknown().check((payload) => void payload.issues.push(...certain));
  parseProperties(known, properties, path);
  return (filled) => parseProperties(schema, filled, path);
}
