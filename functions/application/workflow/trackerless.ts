// KubeVela's controller makes no tracker until it applies something, so a run that it left at a first gate has none.
import type { App } from '../kinds.ts';
import { statusOf } from '../status.ts';
import { hasSucceeded } from './run.ts';
import { flattened } from './step.ts';

const APPLY_NOTHING = ['suspend', 'step-group', 'read-object', 'print-message-in-status'];

/** Whether the stored run misses no record of its objects, and so need not start again. */
export function needsNoTracker(app: App): boolean {
  const { workflow: run, observedGeneration, appliedResources } = statusOf(app);
  if (!run || hasSucceeded(run) || observedGeneration !== app.metadata.generation) return false;
  if (!appliedResources?.length) return true;
  // There, that list also keeps what earlier runs applied. A step that has not ended records its objects again.
  return flattened(run.steps).every(
    ({ type = '', phase, reason }) =>
      APPLY_NOTHING.includes(type) || reason === 'Terminate' || (phase !== 'succeeded' && phase !== 'failed'),
  );
}
