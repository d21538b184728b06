// Which run and which tracker belong to the spec that is in force.
import type { Api, KubeObject } from 'zeroloop';
import { ResourceTracker } from '../kinds.ts';
import type { Revision } from '../model.ts';
import { trackerNameOf } from './names.ts';
import { PUBLISH_VERSION, publishedVersionOf } from './ownership.ts';
import { isTerminating, type Tracker } from './tracker.ts';

const REVISION_LABEL = 'app.oam.dev/appRevision';
/** The one revision that a tracker serves. KubeVela's controller uses one for several, and its label names only the first. */
const SERVES = 'zeroloop.dev/revision';

export interface Version {
  /** The value of `status.workflow.appRevision`. */
  runName: string;
  isCurrent(tracker: Tracker): boolean;
  /** What sets this version's tracker apart. */
  tracker: { name: string; labels: Record<string, string>; annotations?: Record<string, string>; generation: number };
}

export function versionOf(app: KubeObject, revision: Revision, trackers: Tracker[]): Version {
  const published = publishedVersionOf(app);
  const isCurrent = (tracker: Tracker): boolean =>
    couldServe(tracker, app) && (servedBy(tracker) ?? revision.name) === revision.name;
  const name = trackerNameOf(app);
  const isTaken = trackers.some((tracker) => tracker.object.metadata.name === name && !isCurrent(tracker));
  return {
    runName: published ?? revision.name,
    isCurrent,
    tracker: {
      name: isTaken ? `${name}-r${revision.revision}` : name,
      labels: { [REVISION_LABEL]: revision.name },
      annotations: { [SERVES]: revision.name, ...(published && { [PUBLISH_VERSION]: published }) },
      generation: app.metadata.generation ?? 0,
    },
  };
}

/** Call it before the status names another revision: an inherited tracker would pass for that one's, and never be collected. */
export async function closeInherited(api: Api, app: KubeObject, trackers: Tracker[]): Promise<void> {
  for (const tracker of trackers) {
    if (!couldServe(tracker, app) || servedBy(tracker) !== undefined || isTerminating(tracker)) continue;
    const annotations = { [SERVES]: tracker.object.metadata.labels?.[REVISION_LABEL] ?? '' };
    tracker.object = await api.patch(ResourceTracker, tracker.object, { metadata: { annotations } });
  }
}

function couldServe({ type, generation, object }: Tracker, app: KubeObject): boolean {
  const published = publishedVersionOf(app);
  if (type !== 'versioned') return false;
  return published ? publishedVersionOf(object) === published : generation === app.metadata.generation;
}

function servedBy({ object }: Tracker): string | undefined {
  return object.metadata.annotations?.[SERVES];
}
