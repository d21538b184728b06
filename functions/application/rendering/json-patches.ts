import type { Operation } from 'fast-json-patch';
import { isRecord } from 'zeroloop';
import { ApplicationError } from '../model.ts';
import { fieldAt } from './tree.ts';

const FAULTS: Record<string, string> = {
  OPERATION_OP_INVALID: 'its op is unknown',
  OPERATION_VALUE_REQUIRED: 'it has no value',
  OPERATION_FROM_REQUIRED: 'it has no from',
  OPERATION_FROM_UNRESOLVABLE: 'nothing is at its from',
  OPERATION_PATH_INVALID: 'its path must start with /',
  OPERATION_PATH_UNRESOLVABLE: 'nothing is at its path',
  OPERATION_PATH_CANNOT_ADD: 'the parent of its path is missing',
  OPERATION_VALUE_OUT_OF_BOUNDS: 'its path is beyond the end of the list',
  TEST_OPERATION_FAILED: 'the test failed',
};

/** RFC 7396. */
export function jsonMergePatch(base: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const fields = new Map(Object.entries(isRecord(base) ? base : {}));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) fields.delete(name);
    else fields.set(name, jsonMergePatch(fields.get(name), value));
  }
  return Object.fromEntries(fields);
}

/** RFC 6902, with the operations in `patch.operations`. */
export async function jsonPatch(base: unknown, patch: unknown, label: string): Promise<unknown> {
  const operations = fieldAt(patch, 'operations');
  if (!Array.isArray(operations)) throw new ApplicationError(`${label}: patch.operations: must be a list`);
  const { applyOperation } = (await import('fast-json-patch')).default;
  return structuredClone<Operation[]>(operations).reduce((document, operation, index) => {
    try {
      return applyOperation(document, operation, true).newDocument;
    } catch (error) {
      // The library's message quotes the whole object, which may be a Secret.
      const fault = (error instanceof Error && FAULTS[error.name]) || 'it is not a valid operation';
      const what = `${fieldAt(operation, 'op')} ${fieldAt(operation, 'path')}`;
      throw new ApplicationError(`${label}: patch.operations[${index}] (${what}): ${fault}`);
    }
  }, structuredClone(base));
}
