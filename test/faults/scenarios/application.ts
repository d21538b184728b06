import { gzipSync } from 'node:zlib';
import { Application, ResourceTracker } from '../../../functions/application/kinds.ts';
import { ConfigMap, DEFINITIONS, namespace } from '../../application/fixtures.ts';
import { edit, key, remove, scenariosOf, settle, steps, TRANSITIONS } from '../support.ts';

const specOf = (name) => ({ components: [{ name, type: 'note', properties: { text: name } }] });
const add = (name) => (world) => world.api.create(Application, { metadata: key('shop'), spec: specOf(name) });
const change = (name) => (world) => edit(world, Application, 'shop', { spec: specOf(name) });
const removeApp = (world) => remove(world, Application, 'shop');
const deployed = steps(add('prices'), settle);

export const application = scenariosOf(
  'application',
  {
    fixtures: [namespace('vela-system'), DEFINITIONS[0]],
    setAside: {
      ...TRANSITIONS,
      'workflow.steps.id': 'It differs between any two runs.',
      'annotations.zeroloop.dev/creating-*': 'The note of a pass that died expires, and goes with the next write.',
      'annotations.zeroloop.dev/repairs-*': 'A create that is made up for counts as a repair, for 30 minutes.',
    },
  },
  {
    create: { change: add('prices'), newer: removeApp },
    // One object takes another's place. The newer version wants the first back.
    update: {
      before: deployed,
      change: change('stock'),
      newer: change('prices'),
      setAside: {
        'annotations.zeroloop.dev/kept-for-generation': 'It is the mark that defeats a slow delete.',
        'ApplicationRevision.status': 'A version that is overtaken keeps its revision, which never ran.',
      },
    },
    delete: { before: deployed, change: removeApp, newer: steps(settle, add('prices')) },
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
      newer: removeApp,
    },
  },
);
