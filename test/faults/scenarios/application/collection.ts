import { settle, steps } from '../../support.ts';
import { add, appAt, applicationScenarios, change, note, noteAt, notes, removeApp } from './support.ts';

const collecting = (properties) => ({ policies: [{ name: 'collect', type: 'garbage-collect', properties }] });
const keeping = (strategy) => collecting({ rules: [{ selector: { resourceNames: ['prices'] }, strategy }] });
const deployed = (spec) => steps(add({ ...notes('prices'), ...spec }), settle);

const FOR_EVER = {
  'the kept object is gone': (at) => !noteAt(at, 'prices'),
  'it was not released': (at) => at.isOver && !appAt(at) && noteAt(at, 'prices')?.metadata.labels['app.oam.dev/name'],
};
const AS_LONG_AS_THE_APP = {
  'the kept object is gone': (at) => appAt(at) && !noteAt(at, 'prices'),
  'it outlived the Application': (at) => at.isOver && !appAt(at) && noteAt(at, 'prices'),
};

export const collection = applicationScenarios({
  // The rule comes in the edit that drops the object, so the object has to change trackers.
  'keep-never': {
    before: deployed(),
    change: change({ ...notes(), ...keeping('never') }),
    newer: removeApp(),
    forbidden: FOR_EVER,
  },
  'keep-release': { before: deployed(keeping('never')), change: removeApp(), newer: settle, forbidden: FOR_EVER },
  'keep-until-delete': {
    before: deployed(keeping('onAppDelete')),
    change: change(notes()),
    newer: removeApp(),
    forbidden: AS_LONG_AS_THE_APP,
  },
  'keep-legacy': {
    before: deployed(collecting({ keepLegacyResource: true })),
    change: change(notes()),
    newer: removeApp(),
    forbidden: AS_LONG_AS_THE_APP,
  },
  'delete-in-order': {
    before: deployed({
      components: [note('prices'), { ...note('offers'), dependsOn: ['prices'] }],
      ...collecting({ order: 'dependency' }),
    }),
    change: removeApp(),
    newer: settle,
    forbidden: {
      'an object went before its dependent': (at) => noteAt(at, 'offers') && !noteAt(at, 'prices'),
      'an object is left': (at) => at.isOver && noteAt(at, 'prices'),
    },
  },
});
