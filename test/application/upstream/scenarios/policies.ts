import { deployment } from '../assumed.ts';
import { app, applying, configMap, deleting, editing, forComponents, inTurn, note, policy, server } from './parts.ts';

/** `dropped` leaves the spec and `kept` changes, both under the policy, and `plain` is under no rule. */
function collecting(given) {
  const policies = given && [given];
  const created = applying(app([note('dropped'), note('kept'), note('plain')], { policies }));
  return { created, updated: applying(app([note('kept', 'two'), note('added')], { policies })) };
}
const ruled = (rule) => forComponents('garbage-collect', ['dropped', 'kept'], rule);
const COLLECTING = {
  'no-policy': collecting(),
  onAppUpdate: collecting(ruled({ strategy: 'onAppUpdate' })),
  onAppDelete: collecting(ruled({ strategy: 'onAppDelete' })),
  never: collecting(ruled({ strategy: 'never' })),
  orphan: collecting(ruled({ strategy: 'onAppUpdate', propagation: 'orphan' })),
  keepLegacyResource: collecting(policy('garbage-collect', { keepLegacyResource: true })),
};

const sharer = (name) =>
  app([note('common', name)], { name, policies: [forComponents('shared-resource', ['common'])] });
const shared = { created: applying(sharer('first')), joined: applying(sharer('second')) };

const once = (text, properties) => app([note('settings', text)], { policies: [policy('apply-once', properties)] });
const ONLY_REPLICAS = policy('apply-once', {
  enable: true,
  rules: [{ selector: { resourceTypes: ['Deployment'] }, strategy: { path: ['spec.replicas'] } }],
});
const scaled = (image) =>
  app([{ ...server('web', image), traits: [{ type: 'scaler', properties: { replicas: 2 } }] }], {
    policies: [ONLY_REPLICAS],
  });

const watching = app([note('theirs', 'ours'), note('plain')], { policies: [forComponents('read-only', ['theirs'])] });
const adopting = app([note('theirs', 'ours')], { policies: [forComponents('take-over', ['theirs'])] });
const existing = (user) => user.create(configMap('theirs', { text: 'theirs', other: 'stays' }));
const updating = (text, strategy) =>
  app([note('settings', text)], { policies: [forComponents('resource-update', ['settings'], { strategy })] });

export const POLICIES = {
  ...Object.fromEntries(
    Object.entries(COLLECTING).flatMap(([name, stages]) => [
      [`collect-${name}`, { ...stages, deleted: deleting() }],
      [`collect-${name}-switched`, { ...stages, afterwards: deleting() }],
    ]),
  ),
  'drift-repaired': {
    created: applying(app([note('changed'), note('removed')])),
    drifted: inTurn(editing('changed'), (user) => user.remove(configMap('removed'))),
  },
  'apply-once': {
    created: applying(once('one', { enable: true })),
    drifted: editing('settings'),
    updated: applying(once('two', { enable: true })),
    'drifted again': editing('settings'),
    afterwards: deleting(),
  },
  'apply-once-path': {
    created: applying(scaled('example.com/server:1')),
    drifted: (user) => user.patch(deployment('web'), { spec: { replicas: 5 } }),
    updated: applying(scaled('example.com/server:2')),
    afterwards: deleting(),
  },
  'shared-owner-leaves': { ...shared, 'owner deleted': deleting('first'), 'last deleted': deleting('second') },
  'shared-sharer-leaves': { ...shared, 'sharer deleted': deleting('second'), 'last deleted': deleting('first') },
  'shared-switched': { ...shared, afterwards: deleting('first') },
  'read-only': { created: inTurn(existing, applying(watching)), drifted: editing('theirs'), deleted: deleting() },
  'read-only-switched': { created: inTurn(existing, applying(watching)), afterwards: deleting() },
  'take-over': { created: inTurn(existing, applying(adopting)), drifted: editing('theirs'), deleted: deleting() },
  'take-over-switched': { created: inTurn(existing, applying(adopting)), afterwards: deleting() },
  'no-take-over': { created: inTurn(existing, applying(app([note('theirs', 'ours')]))), deleted: deleting() },
  recreate: {
    created: applying(updating('one', { recreateFields: ['data.text'] })),
    updated: applying(updating('two', { recreateFields: ['data.text'] })),
  },
  replace: {
    created: applying(updating('one', { op: 'replace' })),
    updated: inTurn(
      (user) => user.patch(configMap('settings'), { data: { other: 'goes' } }),
      applying(updating('two', { op: 'replace' })),
    ),
  },
};
