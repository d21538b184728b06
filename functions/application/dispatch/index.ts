import { StartAgain } from 'zeroloop';
import type { StoredRef } from '../clusters/refs.ts';
import { ApplicationError, type JobRun } from '../model.ts';
import type { Entry } from '../tracking/tracker.ts';
import { type Applied, mergeApplied } from './applied.ts';
import { applyGroups, type Group } from './apply.ts';
import type { DispatchScene } from './changes.ts';
import { repairDrift } from './drift.ts';
import { type Creator, entryOf, type Placed } from './entries.ts';
import { jobRunOf } from './expiring-jobs.ts';

export type { Applied } from './applied.ts';

/** Every method gives up, by starting the pass again, if the Application has moved on. */
export interface Dispatcher {
  /** Throws `ApplicationError` if an object is refused, or is someone else's. */
  dispatch(creator: Creator, objects: Placed[]): Promise<void>;
  /** As `dispatch` for each group, failing apart, but sharing the writes to the tracker. */
  dispatchEach(creator: Creator, groups: Placed[][]): Promise<(ApplicationError | undefined)[]>;
  /** Says what could not be repaired, if anything. */
  repairDrift(): Promise<string | undefined>;
  /** Set for a Job that may expire, once it has existed. */
  jobRun(ref: StoredRef): JobRun | undefined;
  /** `status.appliedResources`, given what it was. */
  applied(earlier?: Applied[]): Applied[];
}

export function openDispatcher(scene: DispatchScene): Dispatcher {
  const done: Entry[] = [];

  const dispatcher: Dispatcher = {
    async dispatchEach(creator, batches): Promise<(ApplicationError | undefined)[]> {
      const groups: Group[] = batches.map((objects) => ({
        entries: objects.map((each) => entryOf(scene, creator, each)),
      }));
      done.push(...(await applyGroups(scene, groups)));
      if (groups.some(({ error }) => error instanceof StartAgain)) throw new StartAgain();
      return groups.map(({ error }) => {
        if (error && !(error instanceof ApplicationError)) throw error;
        return error;
      });
    },
    async dispatch(creator, objects): Promise<void> {
      const [error] = await dispatcher.dispatchEach(creator, [objects]);
      if (error) throw error;
    },
    repairDrift: () => repairDrift(scene),
    jobRun: (ref) => jobRunOf(scene.trackers, scene.trackers.entryOf(ref)),
    applied(earlier = []): Applied[] {
      const marked = [...scene.trackers.entries().values()].filter(({ deleted }) => deleted);
      return mergeApplied(earlier, [...done, ...marked]);
    },
  };
  return dispatcher;
}
