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
  const issues = z.safeParse(schema, properties, { reportInput: true }).error?.issues ?? [];
  const certain = issues.filter((issue) => !isOpen(issue.path, issue.input)) as z.core.$ZodRawIssue[];
  const known = z.unknown().check((payload) => void payload.issues.push(...certain));
  parseProperties(known, properties, path);
  return (filled) => parseProperties(schema, filled, path);
}
