import * as z from 'zod/mini';
import { check } from '../api/check.ts';
import type { Page } from '../api/client.ts';
import { ApiError, InvalidObject } from '../api/errors.ts';
import { isSameKind, type KubeObject, keyText, type ObjectKey } from '../api/kind.ts';
import { alarmedObjects } from './alarms.ts';
import { type Run, untilRaceIsWon } from './run.ts';
import { exclusionOf, isInNamespaces } from './scope.ts';

/** How far a sweep has come. It travels in the follow-up event. */
export interface Cursor {
  /** One part for each watched namespace, or one for all; then a last part for what is left of gone objects. */
  part: number;
  /** The API server's token for the page in hand. */
  token?: string | undefined;
  /** The last key dealt with. It outlives the token. */
  after?: string | undefined;
}

export const CursorSchema: z.ZodMiniType<Cursor> = z.object({
  part: z.number().check(z.gte(0), z.multipleOf(1)),
  token: z.optional(z.string().check(z.maxLength(4096))),
  after: z.optional(z.string()),
});

export interface SweepStep {
  /** In order. */
  keys: ObjectKey[];
  next: Cursor | undefined;
}

/** The next objects that need a pass: one page of them, so that memory does not grow with the cluster. */
export async function sweepStep(run: Run, cursor: Cursor): Promise<SweepStep> {
  const { config, definition } = run;
  const { part, after = '' } = cursor;
  const namespaces = config.namespaces ?? [undefined];
  const remaining = (keys: ObjectKey[]): ObjectKey[] =>
    keys.filter((key) => keyText(key) > after).sort((a, b) => (keyText(a) < keyText(b) ? -1 : 1));
  if (part >= namespaces.length) return { keys: remaining(await leftovers(run)), next: undefined };

  const { items, next: token } = await readPage(run, namespaces[part], cursor.token);
  const needsPass = (await definition.sweep?.needsPass?.(run.context()).catch(noneIfInvalid)) ?? (() => true);
  const isMalformed = (object: KubeObject): boolean =>
    definition.for.schema !== undefined && check(definition.for.schema, object).problem !== undefined;
  const keys = items
    .filter((object) => !exclusionOf(run, object))
    .filter((object) => !definition.sweep?.needsPass || isMalformed(object) || needsPass(object))
    .map(({ metadata: { name, namespace } }) => ({ name, namespace }));
  const reached = [after, ...items.map(({ metadata }) => keyText(metadata))].sort().at(-1);
  return { keys: remaining(keys), next: token ? { part, token, after: reached } : { part: part + 1 } };
}

async function readPage(run: Run, namespace: string | undefined, token: string | undefined): Promise<Page> {
  const { for: kind, sweep } = run.definition;
  try {
    return await run.api.page(kind, { namespace, token, metadataOnly: !sweep?.needsPass });
  } catch (error) {
    // A token expires within minutes. The cursor's last key then finds the place in a new list.
    if (token && error instanceof ApiError && [400, 410].includes(error.code))
      return readPage(run, namespace, undefined);
    throw error;
  }
}

/** Objects whose deletion went unannounced, and that left an alarm or something else behind. */
async function leftovers(run: Run): Promise<ObjectKey[]> {
  const { api, alarms, config, definition } = run;
  const alarmed = alarms ? (await alarmedObjects(alarms)).filter((ref) => isSameKind(ref, definition.for)) : [];
  const named = (await untilRaceIsWon(async () => definition.sweep?.leftovers?.(run.context()))) ?? [];
  const candidates = [...alarmed, ...named].filter((key) => isInNamespaces(config, key));
  const missing = new Map(candidates.map((key) => [keyText(key), key]));
  for (const namespace of missing.size > 0 ? (config.namespaces ?? [undefined]) : []) {
    for await (const { metadata } of api.each(definition.for.unchecked, { namespace, metadataOnly: true })) {
      missing.delete(keyText(metadata));
    }
  }
  return [...missing.values()];
}

/** Every object then gets a pass, and the pass reports the problem. */
function noneIfInvalid(error: unknown): undefined {
  if (error instanceof InvalidObject) return undefined;
  throw error;
}
