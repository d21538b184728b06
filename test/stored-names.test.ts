// Clusters hold these names. If one changed, an upgrade would lose what the last release stored, or rewrite workloads.
import { expect, test } from 'vitest';
import { noteKeyOf } from '../functions/application/dispatch/expiring-jobs.ts';
import { selectorsOf } from '../functions/application/references/selector.ts';
import { hashOf } from '../functions/application/rendering/hash.ts';
import { trackerNameOf } from '../functions/application/tracking/names.ts';
import { markOf } from '../functions/application/tracking/tracker.ts';
import { ledgerName } from '../functions/work/ledger.ts';
import { managerOf } from '../functions/work/ownership.ts';
import { fitName } from '../shared/index.ts';
import { alarmName } from '../shared/runtime/alarm-format.ts';

const work = { apiVersion: 'multicluster.x-k8s.io/v1alpha1', kind: 'Work', namespace: 'demo', name: 'example' };
const job = { apiVersion: 'batch/v1', kind: 'Job', namespace: 'demo', name: 'example' };
const expiring = { ...job, raw: { spec: { ttlSecondsAfterFinished: 60 } } };
const [selector] = selectorsOf({ name: 'example', properties: { objects: [{ resource: 'secret' }] } }, '');
const trackerFor = (version) =>
  trackerNameOf({
    metadata: {
      name: 'example',
      namespace: 'demo',
      generation: 3,
      annotations: { 'app.oam.dev/publishVersion': version },
    },
  });

test.each([
  ['an alarm', alarmName('work', work), 'work-example-273fb2e2993f1e1b'],
  ['a shortened child', fitName('a-rather-long-name', '-1', 12), 'a-ra-87d02-1'],
  ["a Work's ledger", ledgerName(work), 'demo.example'],
  ["a Work's field manager", managerOf(work), 'zeroloop-work-6ab624e3d0363d43'],
  ["an Application's hash", hashOf({ b: [1, 'x', null], a: { c: true } }), '9ca7d4a8b567c7d6'],
  ['a tracker', trackerFor(''), 'example-v3-demo'],
  ["a published version's tracker", trackerFor('spring-2'), 'example-spring-2-demo'],
  ['that of a version which is no name', trackerFor('Release 2'), 'example-85a58952cb0cbbd8-demo'],
  ['an object in read-only, job-note- and repairs-', markOf(job), '600e0ce1cf231bb8'],
  ["an expiring Job's note", noteKeyOf({}, expiring), 'zeroloop.dev/job-c740a07a756ca37d'],
  ['a selector in selected-by', selector.id, '584a9be5ab0d409d'],
])('%s keeps its name', (_what, name, stored) => {
  expect(name).toBe(stored);
});
