import type { Context, Kind, KubeObject } from 'zeroloop';
import { shownType } from '../model.ts';
import { readIfServed, unlessKindIsMissing } from '../references/reading.ts';
import { DefinitionRevision } from './kinds.ts';
import { baseOf } from './names.ts';
import { record } from './recording.ts';
import { definitionIn, revisionsOf } from './revision.ts';
import { newestMatch } from './versions.ts';

/** The definition that a type such as `worker@v2` means in one namespace. `isPartial` lets that match `v2.1.0`. */
export async function readPinned(
  kind: Kind,
  { name: type, namespace }: { name: string; namespace: string },
  isPartial: boolean,
  context: Context,
): Promise<KubeObject | undefined> {
  const { api } = context;
  const name = baseOf(type);
  const version = type.slice(name.length + 1);
  if (!version.startsWith('v')) return undefined;
  const readExact = async (): Promise<KubeObject | undefined> =>
    definitionIn(await readIfServed(api, DefinitionRevision, { name: shownType(type), namespace }), kind, name);
  const exact = await readExact();
  if (exact) return exact;

  // The definition's own event may be late, or lost.
  const live = await readIfServed(api, kind, { name, namespace });
  if (live) await record(kind, live, context);
  const recorded = live && (await readExact());
  if (recorded || !isPartial) return recorded;

  const revisions = (await unlessKindIsMissing(revisionsOf(api, kind, name, namespace))) ?? [];
  const byVersion = new Map(revisions.map((revision) => [revision.metadata.name.slice(name.length + 1), revision]));
  return definitionIn(byVersion.get(newestMatch(version, [...byVersion.keys()]) ?? ''), kind, name);
}
