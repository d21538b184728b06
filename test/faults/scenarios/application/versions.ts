import { Application } from '../../../../functions/application/kinds.ts';
import { edit, settle, steps } from '../../support.ts';
import { add, applicationScenarios, change, KEPT_FOR, note, noteAt } from './support.ts';

const saying = (text) => ({ components: [note('prices', text)] });
const published = (version) => ({ 'app.oam.dev/publishVersion': version });

export const versions = applicationScenarios({
  // The newer change is a draft, which must wait for a version of its own.
  publish: {
    before: steps(add(saying('first'), 'shop', published('1')), settle, change(saying('second')), settle),
    change: (world) => edit(world, Application, 'shop', { metadata: { annotations: published('2') } }),
    newer: steps(settle, change(saying('draft'))),
    forbidden: {
      'a draft was applied, or the object is gone': (at) =>
        !['first', 'second'].includes(noteAt(at, 'prices')?.data.text),
      'the version was not applied': (at) => at.isOver && noteAt(at, 'prices')?.data.text !== 'second',
    },
    setAside: KEPT_FOR,
  },
});
