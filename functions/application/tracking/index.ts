import type { FunctionDefinition } from 'zeroloop';
import { ApplicationRevision, ResourceTracker } from '../kinds.ts';

export { collect, collectAll } from './collect.ts';
export { type RevisionInUse, resolveRevision } from './revisions.ts';
export { openTrackers, type Trackers } from './trackers.ts';

export const trackingPermissions: NonNullable<FunctionDefinition['permissions']> = [
  { kind: ResourceTracker, verbs: ['get', 'list', 'create', 'patch', 'delete'] },
  { kind: ApplicationRevision, verbs: ['get', 'list', 'create', 'delete'] },
  { kind: ApplicationRevision, subresource: 'status', verbs: ['patch'] },
];
