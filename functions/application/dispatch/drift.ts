import { eachAtOnce, StartAgain } from 'zeroloop';
import { describeRef } from '../clusters/refs.ts';
import { isNeverDeleted, type Treatment } from '../policies/treatment.ts';
import { isFoundation } from '../tracking/claims.ts';
import { removeObjects } from '../tracking/removal.ts';
import { hasPartIn } from '../tracking/sharing.ts';
import { asReadOnly, type Entry } from '../tracking/tracker.ts';
import { forgetEarlierNames } from './aliases.ts';
import { type Change, commit, type DispatchScene, explain, untilSteady, type Wanted } from './changes.ts';
import { noteJobRuns } from './expiring-jobs.ts';
import { countRepairs, isPaused } from './pacing.ts';
import { planRepair } from './plans.ts';
import { missingReadOnly } from './standing.ts';

/** Brings each object back to its recorded manifest. One failure stops no other repair; the first is returned. */
export async function repairDrift(scene: DispatchScene): Promise<string | undefined> {
  await forgetEarlierNames(scene);
  const entries = [...scene.trackers.entries().values()];
  const present = entries.filter(({ deleted }) => !deleted);
  const treatmentOf = ({ raw }: Entry): Treatment => (raw ? scene.policies.treat(raw) : { isUnrepaired: true });
  const readOnly = new Set(present.filter((entry) => entry.isReadOnly || treatmentOf(entry).isReadOnly));
  const wanted = present.filter((entry): entry is Wanted => !readOnly.has(entry) && !treatmentOf(entry).isUnrepaired);
  const errors = await checkReadOnly(scene, [...readOnly]);
  // KubeVela's controller does not record that an object is to be orphaned, so it would be deleted once its rule had gone.
  const unspared = wanted.filter((entry) => !entry.skipGC && isNeverDeleted(treatmentOf(entry)));
  await scene.trackers.record(unspared.map((entry) => ({ ...entry, skipGC: true })));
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
  await noteJobRuns(scene, [...intact, ...present.filter(({ raw }) => !raw)]);

  const undeleted = await removeObjects(
    scene,
    entries.filter(({ deleted }) => deleted),
    present,
  );
  return [...errors.map(({ message }) => message), ...undeleted.values()].sort()[0];
}

async function checkReadOnly({ app, clusters, trackers }: DispatchScene, entries: Entry[]): Promise<Error[]> {
  const errors: Error[] = [];
  await eachAtOnce(entries, async (entry) => {
    try {
      const live = await clusters.live(entry);
      // The spec may have dropped a lasting one long ago.
      if (!live && !entry.isLasting) throw missingReadOnly(entry);
      // It was recorded before its rule, or by KubeVela's controller, and would be deleted once the rule had gone.
      if (live && !entry.isReadOnly && hasPartIn(app, live)) await trackers.record([asReadOnly(entry)]);
    } catch (error) {
      errors.push(explain(entry, error));
    }
  });
  return errors;
}
