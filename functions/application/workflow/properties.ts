import * as z from 'zod/mini';
import { parseProperties } from '../properties.ts';
import type { Fields, StepSpec } from './step.ts';

/**
 * Checks the step's properties now, but for those that its inputs will fill in. The result checks them all. A field that
 * a strict `schema` does not know is only doubted.
 */
export function propertiesReader<Schema extends z.ZodMiniObject>(
  schema: Schema,
  { properties, inputs, path, doubt, readsParameter }: StepSpec,
): (filled: Fields) => z.infer<Schema> {
  const isOpen = ({ path: field = [], input: given }: Issue): boolean =>
    inputs.some(({ into }) => {
      const isOnTheWay = into?.every((part, at) => at >= field.length || part === field[at]);
      // What an input goes into may be missing so far, but must not be wrong.
      return into && isOnTheWay && (into.length <= field.length || given === undefined || given === null);
    });
  const { wrong, unknown } = issuesOf(schema, properties);
  raise(
    wrong.filter((issue) => !isOpen(issue)),
    path,
  );
  if (!readsParameter) {
    try {
      raise(unknown, path);
    } catch (error) {
      doubt((error as Error).message);
    }
    for (const { into: [field] = [], path } of inputs) {
      if (field !== undefined && !Object.hasOwn(schema.shape, field))
        doubt(`${path}.parameterKey: the step has no property ${field}`);
    }
  }
  return (filled) => {
    raise(issuesOf(schema, filled).wrong, path);
    return filled as z.infer<Schema>;
  };
}

/** The properties that no input will change. */
export function fixedProperties({ properties, inputs }: StepSpec): Fields {
  return Object.fromEntries(
    Object.entries(properties).filter(([key]) => !inputs.some(({ into }) => into?.[0] === key)),
  );
}

type Issue = z.core.$ZodRawIssue;

/** Taken before zod words them, which is for `parseProperties` to do. */
function issuesOf(schema: z.ZodMiniType, properties: Fields): { wrong: Issue[]; unknown: Issue[] } {
  const issues: Issue[] = [];
  void z.safeParse(schema, properties, { error: (issue) => void issues.push(issue) }).error;
  const isUnknown = ({ code }: Issue): boolean => code === 'unrecognized_keys';
  return { wrong: issues.filter((issue) => !isUnknown(issue)), unknown: issues.filter(isUnknown) };
}

function raise(issues: Issue[], path: string): void {
  if (issues.length === 0) return;
  parseProperties(
    z.unknown().check((payload) => void payload.issues.push(...issues)),
    {},
    path,
  );
}

/** For a type that takes none. */
export function expectNoProperties(step: StepSpec): void {
  propertiesReader(z.strictObject({}), step);
}
