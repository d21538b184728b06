import { defineFunction } from 'zeroloop';
import { AppliedWork, FINALIZER, Work } from './kinds.ts';
import { reconcile } from './reconcile.ts';
import { DefaultPolicy, Executor, Spoke, SpokeAsExecutor } from './settings.ts';
import { clearAbandoned, tearDown, worksOnRecord } from './teardown.ts';

export default defineFunction({
  name: 'work',
  for: Work,
  relayable: true,
  permissions: [
    { kind: Work, subresource: 'status', verbs: ['patch'] },
    { in: Spoke, kind: AppliedWork, verbs: ['get', 'list', 'create', 'patch', 'delete'] },
    { in: Spoke, kind: AppliedWork, subresource: 'status', verbs: ['patch'] },
  ],
  workloads: { in: Spoke },
  settings: [DefaultPolicy, Executor],
  clusters: [Spoke, SpokeAsExecutor],
  checkSetup({ namespaces, isElsewhere }): string | undefined {
    if (!isElsewhere(Spoke) || namespaces?.length === 1) return undefined;
    return 'ZEROLOOP_WATCH_NAMESPACES: must name exactly one hub namespace when hub and spoke are different clusters, as each namespace stands for one spoke';
  },
  predecessor: {
    name: "the Work API's controller",
    mend: "Scale it to zero: its updates strip the function's owner references.",
    images: ['work-api-controller'],
    writes: ['status'],
  },
  reconcile,
  finalizer: { name: FINALIZER, cleanUp: tearDown },
  gone: clearAbandoned,
  sweep: { leftovers: worksOnRecord },
});
