import { eachAtOnce, StartAgain } from 'zeroloop';
import { describeRef } from '../clusters/refs.ts';
import { isFoundation } from '../tracking/claims.ts';
import { removeObjects } from '../tracking/removal.ts';
import { type Change, commit, type DispatchScene, explain, planRepair, untilSteady, type Wanted } from './changes.ts';
import { noteJobRuns } from './expiring-jobs.ts';
import { countRepairs, isPaused } from './pacing.ts';

/** Brings each object back to its recorded manifest. One failure stops no other repair; the first is returned. */
export async function repairDrift(scene: DispatchScene): Promise<string | undefined> {
  const entries = [...scene.trackers.entries().values()];
  const wanted = entries.filter((entry): entry is Wanted => entry.raw !== undefined && !entry.deleted);
  const errors: Error[] = [];
  const intact: Wanted[] = [];

  for (const wave of [wanted.filter(isFoundation), wanted.filter((entry) => !isFoundation(entry))]) {
    const changes: Change[] = [];
    await eachAtOnce(wave, async (entry) => {
      try {
        const change = await untilSteady(scene, entry, () => planRepair(scene, entry));
        if (!change) intact.push(entry);
        else if (!isPaused(scene, entry)) changes.push(change);
        else errors.push(new Error(`${describeRef(entry)} keeps being changed, so its next repair is put off`));
      } catch (error) {
        errors.push(explain(entry, error));
      }
    });
    if (changes.length === 0) continue;
    const failures = await commit(scene, [], changes, planRepair);
    errors.push(...failures.values());
    const repaired = changes.map(({ entry }) => entry).filter((entry) => !failures.has(entry));
    await countRepairs(scene, repaired);
  }
  if (errors.some((error) => error instanceof StartAgain)) throw new StartAgain();
  await noteJobRuns(scene, intact);

  const undeleted = await removeObjects(
    scene,
    entries.filter(({ deleted }) => deleted),
    wanted,
  );
  return [...errors.map(({ message }) => message), ...undeleted.values()].sort()[0];
}
