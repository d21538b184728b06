import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeApplied } from '../../functions/application/dispatch/applied.ts';
import { threeWayPatch } from '../../functions/application/dispatch/three-way.ts';

const deployment = (spec) => ({ apiVersion: 'apps/v1', kind: 'Deployment', spec });
const pod = (...containers) => ({ apiVersion: 'v1', kind: 'Pod', spec: { containers } });

test("a keyed list loses what we dropped, and keeps others' elements and fields", () => {
  const original = pod({ name: 'a', image: '1' }, { name: 'old' });
  const live = pod({ name: 'first' }, { name: 'a', image: '1', tty: true }, { name: 'old' }, { name: 'last' });
  expect(threeWayPatch(original, pod({ name: 'a', image: '2' }), live)).toEqual({
    spec: { containers: [{ name: 'first' }, { name: 'a', image: '2', tty: true }, { name: 'last' }] },
  });
});

test("a custom kind's list is replaced whole", () => {
  const custom = (...names) => ({ ...pod(...names.map((name) => ({ name }))), apiVersion: 'example.com/v1' });
  expect(threeWayPatch(custom('a'), custom('a'), custom('a', 'b'))).toEqual({ spec: custom('a').spec });
});

test('a change of strategy drops the defaults of the old one', () => {
  const live = deployment({ strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%' } } });
  expect(threeWayPatch(deployment({}), deployment({ strategy: { type: 'Recreate' } }), live)).toEqual({
    spec: { strategy: { type: 'Recreate', rollingUpdate: null } },
  });
});

test('once merged, a list needs no further patch, even with repeated keys', () => {
  const list = fc.array(fc.record({ name: fc.constantFrom('a', 'b', 'c'), image: fc.constantFrom('1', '2') }));
  const isStable = (original, desired, live) => {
    const patch = threeWayPatch(pod(...original), pod(...desired), pod(...live));
    const merged = pod(...(patch?.spec.containers ?? live));
    expect(threeWayPatch(pod(...desired), pod(...desired), merged)).toBeUndefined();
    expect(merged.spec.containers).toEqual(expect.arrayContaining(desired));
  };
  fc.assert(fc.property(list, list, list, isStable), { seed: 1, numRuns: 500 });
});

test('a deleted object is the only one to leave the applied list, and "" is the control plane', () => {
  const ref = (name, more) => ({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'n', name, ...more });
  const earlier = [ref('a'), ref('b', { cluster: 'local' }), ref('c', { creator: 'policy' })];
  expect(mergeApplied(earlier, [ref('a', { deleted: true }), ref('b', { cluster: '' })])).toEqual(earlier.slice(1));
});
