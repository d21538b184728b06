import * as z from 'zod/mini';
import { check } from '../api/check.ts';
import { isRecord } from '../api/json.ts';
import { groupOf, type KindNames, type ObjectRef, refTo } from '../api/kind.ts';
import { isDnsLabel, isPossibleName } from '../api/names.ts';
import type { FunctionDefinition, Watch } from '../function.ts';
import { BadEvent, type ReceivedEvent } from './cloud-event.ts';
import { OBJECT_CHANGED, PING, RECONCILE, SWEEP } from './event-types.ts';
import { type Cursor, CursorSchema } from './sweep.ts';

/** What an event asks for. Only names survive from its payload. */
export type Intent =
  | { action: 'reconcile'; object: ObjectRef; isRing: boolean }
  | { action: 'trace'; object: ObjectRef; watch: Watch }
  | { action: 'sweep'; cursor: Cursor }
  | { action: 'ignore'; reason: string };

const optionalText = z.nullish(z.string());
const Named = z.object({ name: z.string(), namespace: optionalText, apiVersion: optionalText, kind: optionalText });
const EXAMPLE = '{"name": "example", "namespace": "default"}';

export function intentOf(
  definition: FunctionDefinition,
  instance: string,
  { attributes, data }: ReceivedEvent,
): Intent {
  const { type, function: addressee } = attributes;
  if (addressee && addressee !== instance) return { action: 'ignore', reason: `the event is for ${quoted(addressee)}` };
  if (data instanceof BadEvent && ([SWEEP, RECONCILE, PING].includes(type) || OBJECT_CHANGED.test(type))) throw data;
  if (type === SWEEP) return { action: 'sweep', cursor: cursorIn(data) };
  if (type === RECONCILE) return aboutObject(definition, data, false);
  if (type === PING) {
    const isRing = isRecord(data) && ('name' in data || 'metadata' in data);
    return isRing ? aboutObject(definition, data, true) : { action: 'sweep', cursor: { part: 0 } };
  }
  if (OBJECT_CHANGED.test(type)) {
    const { apiversion: apiVersion, kind, namespace, name } = attributes;
    const fromExtensions = { apiVersion, kind, namespace, name };
    return aboutObject(definition, isRecord(data) ? { apiVersion, kind, ...data } : (data ?? fromExtensions), false);
  }
  return { action: 'ignore', reason: `events of type ${quoted(type)} mean nothing here` };
}

function aboutObject(definition: FunctionDefinition, data: unknown, isRing: boolean): Intent {
  if (!isRecord(data)) throw new BadEvent(`the data must be a JSON object such as ${EXAMPLE}`);
  const { name, namespace } = isRecord(data.metadata) ? data.metadata : data;
  const named = check(Named, { apiVersion: data.apiVersion, kind: data.kind, name, namespace });
  if (named.problem !== undefined) throw new BadEvent(`data.${named.problem}; send data such as ${EXAMPLE}`);

  const { apiVersion, kind: kindName } = named.value;
  const isMeant = (kind: KindNames): boolean =>
    (kindName || definition.for.kind).toLowerCase() === kind.kind.toLowerCase() &&
    (!apiVersion || groupOf(apiVersion) === groupOf(kind.apiVersion));
  if (isMeant(definition.for)) return { action: 'reconcile', object: possibleRef(definition.for, named.value), isRing };
  const watch = definition.watches?.find(({ kind }) => isMeant(kind));
  if (watch) return { action: 'trace', object: possibleRef(watch.kind, named.value), watch };
  const kind = [kindName || definition.for.kind, apiVersion].filter(Boolean).join(' in ');
  return { action: 'ignore', reason: `${definition.name} does not watch ${quoted(kind)}` };
}

function possibleRef(kind: KindNames, { name, namespace }: z.infer<typeof Named>): ObjectRef {
  if (!isPossibleName(kind, name)) {
    throw new BadEvent(`data.name: no ${kind.kind} can be named ${quoted(name)}; give its metadata.name alone`);
  }
  if (kind.namespaced && !namespace) throw new BadEvent(`data.namespace is required, as every ${kind.kind} has one`);
  if (namespace && !isDnsLabel(namespace)) {
    throw new BadEvent(`data.namespace: no namespace can be named ${quoted(namespace)}`);
  }
  return refTo(kind, { name, namespace: namespace ?? undefined });
}

function cursorIn(data: unknown): Cursor {
  if (!isRecord(data) || data.resume === undefined) return { part: 0 };
  const cursor = check(CursorSchema, data.resume);
  if (cursor.problem !== undefined) throw new BadEvent(`data.resume is unusable (${cursor.problem}); leave it out`);
  return cursor.value;
}

function quoted(value: unknown): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
