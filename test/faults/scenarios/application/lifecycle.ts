import { gzipSync } from 'node:zlib';
import { ResourceTracker } from '../../../../functions/application/kinds.ts';
import { ConfigMap } from '../../../application/fixtures.ts';
import { edit, settle, steps } from '../../support.ts';
import { add, applicationScenarios, change, notes, OVERTAKEN, removeApp } from './support.ts';

const deployed = steps(add(notes('prices')), settle);

export const lifecycle = applicationScenarios({
  create: { change: add(notes('prices')), newer: removeApp() },
  // One object takes another's place. The newer version wants the first back.
  update: { before: deployed, change: change(notes('stock')), newer: change(notes('prices')), setAside: OVERTAKEN },
  delete: { before: deployed, change: removeApp(), newer: steps(settle, add(notes('prices'))) },
  // A tracker in KubeVela's compressed form, a foreign hash, and an object that drifted while no controller ran.
  takeover: {
    before: deployed,
    async change(world) {
      const [tracker] = await world.api.list(ResourceTracker);
      const data = gzipSync(JSON.stringify(tracker.spec.managedResources)).toString('base64');
      await world.api.patch(ResourceTracker, tracker, {
        spec: { managedResources: null, compression: { type: 'gzip', data } },
      });
      const metadata = { labels: { 'oam.dev/render-hash': 'theirs' } };
      await edit(world, ConfigMap, 'prices', { metadata, data: { text: 'drifted' } });
    },
    newer: removeApp(),
  },
});
