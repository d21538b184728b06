import { find, type Scene } from './finding.ts';
import { hasPartIn } from './sharing.ts';
import type { Entry, Tracker } from './tracker.ts';

/** Those of the earlier trackers, newest first, that are the last to list an object which is still there. */
export async function stillHolding(scene: Scene, earlier: Tracker[], inForce: Map<string, Entry>): Promise<Tracker[]> {
  const listed = new Set(inForce.keys());
  const holding: Tracker[] = [];
  for (const tracker of earlier) {
    const own = [...tracker.entries].filter(([id]) => !listed.has(id)).map(([, entry]) => entry);
    if (!(await isAnyLeft(scene, own))) continue;
    holding.push(tracker);
    for (const id of tracker.entries.keys()) listed.add(id);
  }
  return holding;
}

async function isAnyLeft(scene: Scene, entries: Entry[]): Promise<boolean> {
  for (const entry of entries) {
    const isLeft = await find(scene, entry).then(
      (found) => found && (entry.isReadOnly || hasPartIn(scene.app, found.live)),
      // What cannot be read may be there, and nothing waits for the answer.
      () => true,
    );
    if (isLeft) return true;
  }
  return false;
}
