import { defineFunction } from 'zeroloop';
import { clusterPermissions, clusterSettings } from './clusters/index.ts';
import { cueSettings } from './cue/index.ts';
import { definitionPermissions, systemNamespace } from './definitions/index.ts';
import { cleanUp } from './deletion.ts';
import { Application } from './kinds.ts';
import { ApplicationInForce } from './published.ts';
import { reconcile } from './reconcile.ts';
import { referencePermissions, refObjectsScope } from './references/kinds.ts';
import { trackingFinalizers, trackingPermissions } from './tracking/index.ts';
import { revisionPermissions } from './tracking/revisions.ts';
import { watches } from './watches.ts';
import { workflowPermissions } from './workflow/permissions.ts';

export default defineFunction({
  name: 'application',
  for: ApplicationInForce,
  watches,
  permissions: [
    { kind: Application, subresource: 'status', verbs: ['patch'] },
    ...definitionPermissions,
    ...referencePermissions,
    ...trackingPermissions,
    ...revisionPermissions,
    ...clusterPermissions,
    ...workflowPermissions,
  ],
  workloads: { lists: true },
  settings: [systemNamespace, refObjectsScope, ...cueSettings, ...clusterSettings],
  ignores({ labels, annotations }): string | undefined {
    if (labels?.['controller.core.oam.dev/pause'] === 'true') return 'paused by controller.core.oam.dev/pause';
    const isForAnother = annotations?.['app.oam.dev/controller-version-require'];
    return isForAnother ? 'app.oam.dev/controller-version-require asks for another controller' : undefined;
  },
  reconcile,
  finalizer: { name: 'app.oam.dev/resource-tracker-finalizer', cleanUp, alsoServes: trackingFinalizers },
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
