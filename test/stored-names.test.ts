// Clusters hold these names. If one changed, an upgrade would lose what the last release stored, or rewrite workloads.
import { expect, test } from 'vitest';
import { hashOf } from '../functions/application/rendering/hash.ts';
import { ledgerName } from '../functions/work/ledger.ts';
import { managerOf } from '../functions/work/ownership.ts';
import { fitName } from '../shared/index.ts';
import { alarmName } from '../shared/runtime/alarm-format.ts';

const work = { apiVersion: 'multicluster.x-k8s.io/v1alpha1', kind: 'Work', namespace: 'demo', name: 'example' };

test.each([
  ['an alarm', alarmName('work', work), 'work-example-273fb2e2993f1e1b'],
  ['a shortened child', fitName('a-rather-long-name', '-1', 12), 'a-ra-87d02-1'],
  ["a Work's ledger", ledgerName(work), 'demo.example'],
  ["a Work's field manager", managerOf(work), 'zeroloop-work-6ab624e3d0363d43'],
  ["an Application's hash", hashOf({ b: [1, 'x', null], a: { c: true } }), '9ca7d4a8b567c7d6'],
])('%s keeps its name', (_what, name, stored) => {
  expect(name).toBe(stored);
});
