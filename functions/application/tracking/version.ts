// Which run and which tracker belong to the spec that is in force.
import type { KubeObject } from 'zeroloop';
import type { Revision } from '../model.ts';
import type { Tracker } from './tracker.ts';

export interface Version {
  /** The value of `status.workflow.appRevision`. */
  runName: string;
  isCurrent(tracker: Tracker): boolean;
  /** What sets this version's tracker apart. */
  tracker: { name: string; labels: Record<string, string>; annotations?: Record<string, string>; generation: number };
}

export function versionOf({ metadata }: KubeObject, revision: Revision): Version {
  const { name, namespace, generation = 0 } = metadata;
  return {
    runName: revision.name,
    isCurrent: (tracker) => tracker.type === 'versioned' && tracker.generation === generation,
    tracker: {
      name: `${name}-v${generation}-${namespace}`,
      labels: { 'app.oam.dev/appRevision': revision.name },
      generation,
    },
  };
}
