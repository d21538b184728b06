import { defineFunction, owned } from 'zeroloop';
import { ChaosEngine, ChaosSchedule } from './kinds.ts';
import { reconcile } from './reconcile.ts';

export default defineFunction({
  name: 'chaos-schedule',
  for: ChaosSchedule,
  watches: [owned(ChaosEngine)],
  permissions: [
    // Status too is written on the object: the CRD has no subresource for it.
    { kind: ChaosSchedule, verbs: ['patch'] },
    // Needed to set blockOwnerDeletion on an engine.
    { kind: ChaosSchedule, subresource: 'finalizers', verbs: ['update'] },
    { kind: ChaosEngine, verbs: ['list', 'create', 'patch', 'delete'] },
  ],
  reportsAs: 'chaos-scheduler',
  predecessor: {
    name: "Litmus's scheduler",
    mend: "Scale it to zero, and keep Litmus's operator.",
    images: ['chaos-scheduler'],
    writes: ['status'],
  },
  reconcile,
});
