import { groupOf, isSameKind } from '../api/kind.ts';
import type { FunctionDefinition } from '../function.ts';
import type { WatchedKind } from './watch.ts';

/** What a source must watch for these functions, with no entry that another already covers. */
export function kindsToWatch(definitions: FunctionDefinition[]): WatchedKind[] {
  const wanted = definitions.flatMap((definition) => [
    { kind: definition.for, withLabel: undefined },
    ...(definition.watches ?? []),
  ]);
  const kinds = new Map<string, WatchedKind>();
  for (const { kind, withLabel } of wanted) {
    if (withLabel && wanted.some((other) => !other.withLabel && isSameKind(other.kind, kind))) continue;
    kinds.set(`${groupOf(kind.apiVersion)} ${kind.kind} ${withLabel ?? ''}`, { kind, labelSelector: withLabel });
  }
  return [...kinds.values()];
}
