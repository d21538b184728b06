import { StartAgain } from 'zeroloop';
import type { StoredRef } from '../clusters/refs.ts';
import { ApplicationError, type AppliedResource, type JobRun, LOCAL, type RenderedObject } from '../model.ts';
import { ownerLabelsOf } from '../tracking/ownership.ts';
import { removeObjects } from '../tracking/removal.ts';
import type { Entry } from '../tracking/tracker.ts';
import { type Applied, mergeApplied } from './applied.ts';
import { applyGroups, type Group } from './apply.ts';
import type { DispatchScene, Wanted } from './changes.ts';
import { repairDrift } from './drift.ts';
import { jobRunOf } from './expiring-jobs.ts';
import { withMetadata } from './manifest.ts';

export type { Applied } from './applied.ts';

const CLUSTER_LABEL = 'app.oam.dev/cluster';

type Creator = NonNullable<AppliedResource['creator']>;
type Placed = Pick<RenderedObject, 'manifest' | 'cluster'>;

/** Every method gives up, by starting the pass again, if the Application has moved on. */
export interface Dispatcher {
  /** Throws `ApplicationError` if an object is refused, or is someone else's. */
  dispatch(creator: Creator, objects: Placed[]): Promise<void>;
  /** As `dispatch` for each group, failing apart, but sharing the writes to the tracker. */
  dispatchEach(creator: Creator, groups: Placed[][]): Promise<(ApplicationError | undefined)[]>;
  /** Marks the object as unwanted, and deletes it if it is ours. Says why it is not gone yet, if it is not. */
  delete(creator: Creator, ref: StoredRef): Promise<string | undefined>;
  /** Says what could not be repaired, if anything. */
  repairDrift(): Promise<string | undefined>;
  /** Set for a Job that may expire, once it has existed. */
  jobRun(ref: StoredRef): JobRun | undefined;
  /** `status.appliedResources`, given what it was. */
  applied(earlier?: Applied[]): Applied[];
}

export function openDispatcher(scene: DispatchScene): Dispatcher {
  const done: Entry[] = [];

  function entryOf(creator: Creator, { manifest, cluster }: Placed): Wanted {
    const label = manifest.metadata.labels?.[CLUSTER_LABEL];
    const isLocal = (cluster || LOCAL) === LOCAL;
    const labels = { ...ownerLabelsOf(scene.app), ...(!label && !isLocal && { [CLUSTER_LABEL]: cluster }) };
    const { apiVersion, kind, metadata } = manifest;
    return {
      // KubeVela names the control plane only where the label does.
      cluster: isLocal && label !== LOCAL ? undefined : cluster || LOCAL,
      creator,
      apiVersion,
      kind,
      namespace: metadata.namespace,
      name: metadata.name,
      component: metadata.labels?.['app.oam.dev/component'],
      trait: metadata.labels?.['trait.oam.dev/type'],
      raw: withMetadata(manifest, { labels }),
    };
  }

  const dispatcher: Dispatcher = {
    async dispatchEach(creator, batches): Promise<(ApplicationError | undefined)[]> {
      const groups: Group[] = batches.map((objects) => ({ entries: objects.map((each) => entryOf(creator, each)) }));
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
    async delete(creator, { cluster, apiVersion, kind, namespace, name }): Promise<string | undefined> {
      const entry = { cluster, creator, apiVersion, kind, namespace, name, deleted: true };
      await scene.trackers.record([entry]);
      done.push(entry);
      return (await removeObjects(scene, [entry], [])).get(entry);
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
