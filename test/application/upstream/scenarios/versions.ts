import { app, applying, deleting, note, published } from './parts.ts';

const stamp = (mark, version) => ({
  apiVersion: 'core.oam.dev/v1beta1',
  kind: 'ComponentDefinition',
  metadata: { name: 'stamp' },
  spec: {
    version,
    workload: { type: 'autodetects.core.oam.dev' },
    schematic: {
      cue: { template: `output: {apiVersion: "v1", kind: "ConfigMap", data: mark: "${mark}"}\nparameter: {}` },
    },
  },
});
const stamped = (type, more) => app([{ name: 'label', type }], more);
const AUTO_UPDATE = { annotations: { 'app.oam.dev/autoUpdate': 'true' } };

const editedUnpublished = {
  created: applying(app([note('kept'), note('dropped')], published('spring'))),
  edited: applying(app([note('kept', 'two')], published('spring'))),
};
const publishing = applying(app([note('kept', 'two')], published('summer')));

export const VERSIONS = {
  published: { ...editedUnpublished, published: publishing, deleted: deleting() },
  'published-switched': { ...editedUnpublished, afterwards: publishing },
  pinned: {
    defined: applying(stamp('old')),
    redefined: applying(stamp('new')),
    created: applying(stamped('stamp@v1')),
    moved: applying(stamped('stamp@v2')),
    afterwards: applying(stamped('stamp@v1')),
  },
  unpinned: { created: applying(stamp('old'), stamped('stamp')), redefined: applying(stamp('new')) },
  'auto-update': {
    defined: applying(stamp('old', '1.0.0')),
    created: applying(stamped('stamp@v1', AUTO_UPDATE)),
    'minor version': applying(stamp('new', '1.1.0')),
    'major version': applying(stamp('too new', '2.0.0')),
  },
};
