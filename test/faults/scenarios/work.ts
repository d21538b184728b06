import { FINALIZER, SPEC_HASH, Work } from '../../../functions/work/kinds.ts';
import { specHash } from '../../../functions/work/manifest/hash.ts';
import { ConfigMap } from '../../application/fixtures.ts';
import { edit, key, remove, scenariosOf, settle, steps, TRANSITIONS } from '../support.ts';

const map = (name, v) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: key(name), data: { v } });
const specOf = (manifests) => ({ workload: { manifests } });
const add = (manifests, metadata) => (world) =>
  world.api.create(Work, { metadata: { ...key('shop'), ...metadata }, spec: specOf(manifests) });
const change = (manifests) => (world) => edit(world, Work, 'shop', { spec: specOf(manifests) });
const removeWork = (world) => remove(world, Work, 'shop');
const FIRST = [map('prices', '1'), map('stock', '1')];
const delivered = steps(add(FIRST), settle);

export const work = scenariosOf(
  'work',
  { setAside: TRANSITIONS },
  {
    create: { change: add(FIRST), newer: change([map('prices', '2')]) },
    // One object changes and one is dropped. The newer version wants both back.
    update: { before: delivered, change: change([map('prices', '2')]), newer: change(FIRST) },
    delete: { before: delivered, change: removeWork, newer: steps(settle, add([map('prices', '2')])) },
    // The Go controller leaves its finalizer and a spec hash, but no AppliedWork and no owner reference.
    takeover: {
      async change(world) {
        const manifest = map('prices', '1');
        const metadata = { ...manifest.metadata, annotations: { [SPEC_HASH]: specHash(manifest) } };
        await world.api.create(ConfigMap, { ...manifest, metadata }, { fieldManager: 'work-controller' });
        await add([manifest], { finalizers: [FINALIZER] })(world);
      },
      newer: change([map('prices', '2')]),
    },
  },
);
