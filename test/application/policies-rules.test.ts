import { expect, test } from 'vitest';
import { valueAt, withFieldOf } from '../../functions/application/dispatch/fields.ts';
import { parseFieldPath } from '../../functions/application/policies/field-path.ts';
import { parsePolicies, policiesOf } from '../../functions/application/policies/index.ts';
import { dependentsAmong } from '../../functions/application/tracking/order.ts';

const parse = (type, ...all) =>
  parsePolicies(policiesOf({ spec: { policies: all.map((properties) => ({ type, properties })) } }));
const labels = {
  'app.oam.dev/component': 'web',
  'workload.oam.dev/type': 'worker-v2',
  'app.oam.dev/resourceType': 'WORKLOAD',
};
const web = { kind: 'Deployment', metadata: { name: 'main', labels } };
const selector = { componentNames: ['web'] };

test.each([
  [{}, false],
  [{ componentNames: [] }, false],
  [{ componentNames: ['api', 'web'], traitTypes: [] }, true],
  [{ componentNames: ['web'], resourceTypes: ['Service'] }, false],
  [{ componentTypes: ['worker@v2'], resourceTypes: ['Deployment'], resourceNames: ['main'] }, true],
  [{ oamTypes: ['COMPONENT'] }, true],
  [{ oamTypes: ['TRAIT'] }, false],
  [{ traitTypes: [''] }, false],
])('the selector %j matches: %s', (selector, matches) => {
  expect(parse('read-only', { rules: [{ selector }] }).treat(web)).toEqual(matches ? { isReadOnly: true } : {});
});

test('policies of one type merge: the first rule and number count, and any `true`', () => {
  const { treat, collection } = parse(
    'garbage-collect',
    {
      keepLegacyResource: false,
      applicationRevisionLimit: 0,
      rules: [{ selector, strategy: 'onAppDelete', propagation: null }],
    },
    {
      keepLegacyResource: true,
      applicationRevisionLimit: 5,
      rules: [{ selector, strategy: 'never', propagation: 'orphan' }],
    },
  );
  expect(treat(web)).toEqual({ lifetime: 'application', isOrphaned: true });
  expect(collection).toEqual({ keepsLegacy: true, spareRevisions: 0 });

  const rules = [{ selector, strategy: { path: ['a.b'], affect: 'onUpdate' } }];
  expect(parse('apply-once', { rules }).treat(web)).toEqual({});
  expect(parse('apply-once', { enable: true }, { rules }).treat(web)).toEqual({
    leaves: { update: [['a', 'b']], repair: [] },
  });
});

test.each([
  ['garbage-collect', { order: 'reverse' }, 'order: must be one of dependency'],
  ['garbage-collect', { applicationRevisionLimit: -1 }, 'applicationRevisionLimit: must be at least 0'],
  ['garbage-collect', { rules: [{ strategy: 'never' }] }, 'rules[0].selector: expected object'],
  [
    'take-over',
    { rules: [{ selector: { names: [] } }] },
    'rules[0].selector: unknown field names (known: componentNames,',
  ],
  [
    'read-only',
    { rules: [{ selector: { oamTypes: ['trait'] } }] },
    'rules[0].selector.oamTypes[0]: must be one of WORKLOAD,',
  ],
  ['apply-once', { rules: [{ strategy: { path: ['a', 'b..c'] } }] }, 'rules[0].strategy.path[1]: "b..c" is not a path'],
  [
    'resource-update',
    { rules: [{ selector, strategy: { op: 'put' } }] },
    'rules[0].strategy.op: must be one of patch, replace',
  ],
  [
    'resource-update',
    { rules: [{ selector, strategy: { recreateFields: ['*'] } }] },
    'rules[0].strategy.recreateFields[0]: "*"',
  ],
])('%s refuses %j', (type, properties, message) => {
  expect(() => parse(type, properties)).toThrow(`spec.policies[0].properties.${message}`);
});

test('paths', () => {
  expect(parseFieldPath(`a[0][1].b[c.d/e]['f.g']`, '')).toEqual(['a', '0', '1', 'b', 'c.d/e', 'f.g']);
  for (const text of ['', '.a', 'a.', 'a.[0]', 'a[', 'a]', 'a[]', 'a[*].b', 'a[b[c]]', 'a, b ']) {
    expect(() => parseFieldPath(text, 'here'), text).toThrow('here: ');
  }
  expect(valueAt({}, ['constructor'])).toBeUndefined();
});

test('a live value follows its list element by name, and its absence counts only in a repair', () => {
  const live = {
    list: [
      { name: 'a', image: 'live-a' },
      { name: 'b', image: 'live-b' },
    ],
  };
  const first = (name) =>
    withFieldOf({ list: [{ name, image: 'new' }] }, live, ['list', '0', 'image'], true).list[0].image;
  expect(['a', 'b', 'c'].map(first)).toEqual(['live-a', 'live-b', 'new']);
  expect([true, false].map((isRepair) => withFieldOf({ x: 1 }, live, ['x'], isRepair).x)).toEqual([undefined, 1]);
});

test('dependents come from dependsOn and inputs, and an older spec closes no cycle', () => {
  const dependents = dependentsAmong([
    { name: 'web', dependsOn: ['api'] },
    { name: 'api', inputs: [{ from: 'address' }] },
    { name: 'db', outputs: [{ name: 'address' }] },
    { name: 'db', dependsOn: ['web'] },
  ]);
  expect([...dependents].map(([name, users]) => [name, [...users].sort()])).toEqual([
    ['web', []],
    ['api', ['web']],
    ['db', ['api', 'web']],
  ]);
});
