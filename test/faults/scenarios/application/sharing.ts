import { settle, steps } from '../../support.ts';
import { add, appAt, applicationScenarios, note, noteAt, removeApp } from './support.ts';

const SHARERS = ['shop', 'till'];
const policies = [
  { name: 'share', type: 'shared-resource', properties: { rules: [{ selector: { resourceNames: ['prices'] } }] } },
];
const join = (name) => add({ components: [note('prices', name)], policies }, name);

const forbidden = {
  'the object is gone while an Application has it': (at) =>
    !noteAt(at, 'prices') && SHARERS.some((name) => appAt(at, name)?.status?.appliedResources?.length),
  'the object does not name just those that want it': (at) =>
    at.isOver &&
    noteAt(at, 'prices')?.metadata.annotations['app.oam.dev/shared-by'] !==
      (SHARERS.flatMap((name) => (appAt(at, name) ? `default/${name}` : [])).join() || undefined),
  'the object outlived them all': (at) => at.isOver && noteAt(at, 'prices') && !SHARERS.some((name) => appAt(at, name)),
};

export const sharing = applicationScenarios({
  'share-join': { before: steps(join('shop'), settle), change: join('till'), newer: removeApp('shop'), forbidden },
  'share-leave': {
    before: steps(join('shop'), settle, join('till'), settle),
    change: removeApp('shop'),
    newer: removeApp('till'),
    forbidden,
  },
  'share-last': { before: steps(join('shop'), settle), change: removeApp('shop'), newer: join('till'), forbidden },
});
