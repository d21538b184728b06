import { type $ZodIssue, type $ZodType, type output, safeParse, toDotPath } from 'zod/v4/core';
import english from 'zod/v4/locales/en.js';
import { InvalidObject } from './errors.ts';
import { type Kind, type KubeObject, keyText } from './kind.ts';

const MOST_ISSUES = 5;
const { localeError } = english();

export type Checked<T> = { value: T; problem?: never } | { problem: string };

/** A problem reads `field: what is wrong`, and quotes no value. */
export function check<S extends $ZodType>(schema: S, value: unknown): Checked<output<S>> {
  // A process checks too few objects to repay compiling the schema.
  const result = safeParse(schema, value, { error: localeError, jitless: true });
  if (result.success) return { value: result.data };
  return { problem: result.error.issues.slice(0, MOST_ISSUES).map(describe).join('; ') };
}

/** The same object, once it is known to fit its kind. */
export function checkObject<T extends KubeObject>(kind: Kind<T>, object: KubeObject): T {
  const problem = kind.schema && check(kind.schema, object).problem;
  if (problem) throw new InvalidObject(`${kind.kind} ${keyText(object.metadata)}: ${problem}`, object);
  return object as T;
}

function describe({ path, message }: $ZodIssue): string {
  const cause = message.replace(/^Invalid (input|option): /, '');
  return path.length > 0 ? `${toDotPath(path)}: ${cause}` : cause;
}
