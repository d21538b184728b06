import { eachAtOnce, StartAgain } from 'zeroloop';
import { removeObjects } from '../tracking/removal.ts';
import { isFoundation } from './apply.ts';
import { type Change, commit, type DispatchScene, explain, planRepair, untilSteady, type Wanted } from './changes.ts';

/** Brings each object back to its recorded manifest. One failure stops no other repair; the first is returned. */
export async function repairDrift(scene: DispatchScene): Promise<string | undefined> {
  const entries = [...scene.trackers.entries().values()];
  const wanted = entries.filter((entry): entry is Wanted => entry.raw !== undefined && !entry.deleted);
  const errors: Error[] = [];

  for (const wave of [wanted.filter(isFoundation), wanted.filter((entry) => !isFoundation(entry))]) {
    const changes: Change[] = [];
    await eachAtOnce(wave, async (entry) => {
      try {
        const change = await untilSteady(scene, entry, () => planRepair(scene, entry));
        if (change) changes.push(change);
      } catch (error) {
        errors.push(explain(entry, error));
      }
    });
    if (changes.length > 0) errors.push(...(await commit(scene, [], changes, planRepair)).values());
  }
  if (errors.some((error) => error instanceof StartAgain)) throw new StartAgain();

  const undeleted = await removeObjects(
    scene,
    entries.filter(({ deleted }) => deleted),
  );
  return [...errors.map(({ message }) => message), ...undeleted.values()].sort()[0];
}
