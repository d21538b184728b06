import { DEFINITION_KINDS } from '../../../../functions/application/definitions/index.ts';
import { Application } from '../../../../functions/application/kinds.ts';
import { ConfigMap, DEFINITIONS, namespace } from '../../../application/fixtures.ts';
import { edit, key, remove, scenariosOf, settle, steps, TRANSITIONS } from '../../support.ts';

const SHARED = {
  fixtures: [namespace('vela-system')],
  setAside: {
    ...TRANSITIONS,
    'workflow.steps.id': 'It differs between any two runs.',
    'annotations.zeroloop.dev/creating-*': 'The note of a pass that died expires, and goes with the next write.',
    'annotations.zeroloop.dev/repairs-*': 'A create that is made up for counts as a repair, for 30 minutes.',
    'annotations.zeroloop.dev/at-rest': 'It only saves work, and is absent or stale unless a pass at rest wrote last.',
  },
};

export const KEPT_FOR = {
  'annotations.zeroloop.dev/kept-for-generation': 'It is the mark that defeats a slow delete.',
};

/** For a scenario whose newer change is another version. */
export const OVERTAKEN = {
  ...KEPT_FOR,
  'ApplicationRevision.status': 'A version that is overtaken keeps its revision, which never ran.',
};

/** No fixture, as the function writes its status and its revision. */
const define = ({ api }) => api.create(DEFINITION_KINDS.components, DEFINITIONS[0]);

export const applicationScenarios = (byName) =>
  scenariosOf('application', SHARED, byName).map(({ before = settle, ...scenario }) => ({
    ...scenario,
    before: steps(define, settle, before),
  }));

/** A component whose one object is a ConfigMap of its name. */
export const note = (name, text = name) => ({ name, type: 'note', properties: { text } });
export const notes = (...names) => ({ components: names.map((name) => note(name)) });

export const add =
  (spec, name = 'shop', annotations = {}) =>
  (world) =>
    world.api.create(Application, { metadata: { ...key(name), annotations }, spec });
export const change = (spec) => (world) => edit(world, Application, 'shop', { spec });
export const removeApp =
  (name = 'shop') =>
  (world) =>
    remove(world, Application, name);

export const noteAt = (moment, name) => moment.get(ConfigMap, key(name));

/** Unless it is gone or going. */
export function appAt(moment, name = 'shop') {
  const app = moment.get(Application, key(name));
  return app?.metadata.deletionTimestamp ? undefined : app;
}
