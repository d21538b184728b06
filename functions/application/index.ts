// Every start pays for what this file imports. So it names only light modules, and loads the rest when it is needed.
import { defineFunction, done } from 'zeroloop';
import { allowInsecure } from './clusters/registry.ts';
import { cueSettings } from './cue/settings.ts';
import { systemNamespace } from './definitions/kinds.ts';
import { ResourceTracker } from './kinds.ts';
import { permissions } from './permissions.ts';
import { ApplicationInForce } from './published.ts';
import { refObjectsScope } from './references/kinds.ts';
import { isAtRest } from './rest/note.ts';
import { ORPHAN_FINALIZER, TRACKER_FINALIZER } from './tracking/names.ts';
import { ownerLabelsOf } from './tracking/ownership.ts';
import { watches } from './watches.ts';

export default defineFunction({
  name: 'application',
  for: ApplicationInForce,
  watches,
  permissions,
  workloads: { lists: true },
  settings: [systemNamespace, refObjectsScope, ...cueSettings, allowInsecure],
  ignores({ labels, annotations }): string | undefined {
    if (labels?.['controller.core.oam.dev/pause'] === 'true') return 'paused by controller.core.oam.dev/pause';
    const isForAnother = annotations?.['app.oam.dev/controller-version-require'];
    return isForAnother ? 'app.oam.dev/controller-version-require asks for another controller' : undefined;
  },
  reconcile: async (app, context) =>
    (await isAtRest(app, context)) ? done() : (await import('./rest/settle.ts')).settle(app, context),
  finalizer: {
    name: 'app.oam.dev/resource-tracker-finalizer',
    cleanUp: async (app, context) => (await import('./deletion.ts')).cleanUp(app, context),
    alsoServes: [
      { name: ORPHAN_FINALIZER },
      { name: TRACKER_FINALIZER, on: { kind: ResourceTracker, labels: ownerLabelsOf } },
    ],
  },
  sweep: {
    async leftovers(context): Promise<[]> {
      await (await import('./definitions/recording.ts')).recordAll(context);
      return [];
    },
  },
  predecessor: {
    name: "KubeVela's controller",
    mend: 'Scale it to zero and remove its webhook configurations, but keep the chart.',
    images: ['vela-core'],
    lease: /^kubevela$/,
    // The vela command writes other parts of the status.
    writes: ['status.conditions', 'status.observedGeneration', 'status.services'],
  },
});
