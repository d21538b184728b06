import type { FunctionDefinition } from 'zeroloop';
import { ResourceTracker } from '../kinds.ts';
import { ORPHAN_FINALIZER } from './collect.ts';
import { ownerLabelsOf } from './ownership.ts';
import { TRACKER_FINALIZER } from './tracker.ts';

export { collect, collectAll, ORPHAN_FINALIZER } from './collect.ts';
export { listTrackers, ownTrackers, Trackers } from './trackers.ts';

export const trackingPermissions: NonNullable<FunctionDefinition['permissions']> = [
  { kind: ResourceTracker, verbs: ['get', 'list', 'create', 'patch', 'delete'] },
];

export const trackingFinalizers: NonNullable<NonNullable<FunctionDefinition['finalizer']>['alsoServes']> = [
  { name: ORPHAN_FINALIZER },
  { name: TRACKER_FINALIZER, on: { kind: ResourceTracker, labels: ownerLabelsOf } },
];
