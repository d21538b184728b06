import { readdirSync, readFileSync } from 'node:fs';
import { CronExpressionParser } from 'cron-parser';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { httpCluster, pathOf } from '../../shared/api/cluster.ts';
import { parseJson, stringifyJson, wouldChange } from '../../shared/api/json.ts';
import { defineKind } from '../../shared/api/kind.ts';
import { isDnsLabel } from '../../shared/api/names.ts';
import { aim, alarmName, alarmSchedule } from '../../shared/runtime/alarm-format.ts';
import { readCloudEvent } from '../../shared/runtime/cloud-event.ts';
import { readConfig } from '../../shared/runtime/config.ts';
import { intentOf } from '../../shared/runtime/intent.ts';
import { RunQueue } from '../../shared/runtime/queue.ts';
import { parseSelector } from '../../shared/runtime/selector.ts';
import { owned } from '../../shared/watches.ts';
import timer, { ConfigMap } from './timer/index.ts';

fc.configureGlobal({ seed: 20261225 });

describe("Knative's captured requests", () => {
  const folder = new URL('../fixtures/events/', import.meta.url);
  const kind = (apiVersion, kind, namespaced) => defineKind({ apiVersion, kind, plural: 'unused', namespaced });
  const definition = {
    name: 'work',
    for: kind('multicluster.x-k8s.io/v1alpha1', 'Work', true),
    watches: [owned(kind('remedy.karmada.io/v1alpha1', 'Remedy', false)), owned(kind('apps/v1', 'Deployment', true))],
  };
  const expected = {
    work: { action: 'reconcile', object: { kind: 'Work', namespace: 'demo', name: 'example' }, isRing: false },
    remedy: { action: 'trace', object: { kind: 'Remedy', name: 'example' } },
    child: { action: 'trace', object: { kind: 'Deployment', namespace: 'demo', name: 'child' } },
    'no-data': { action: 'sweep' },
    data: { action: 'reconcile', object: { kind: 'Work', namespace: 'demo', name: 'example' }, isRing: true },
  };

  test.each(readdirSync(folder))('%s', (file) => {
    const { headers, body } = JSON.parse(readFileSync(new URL(file, folder), 'utf8'));
    const intent = intentOf(definition, 'work', readCloudEvent(headers, Buffer.from(body)));
    expect(intent).toMatchObject(Object.entries(expected).find(([ending]) => file.endsWith(`${ending}.json`))[1]);
  });
});

test('data that only looks like JSON matters only in an event that is ours', () => {
  const headers = { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': 's', 'content-type': 'text/plain' };
  const intent = (type) =>
    intentOf(timer, 'timer', readCloudEvent({ ...headers, 'ce-type': type }, Buffer.from('{name: a}')));
  expect(intent('com.example.other').action).toBe('ignore');
  expect(() => intent('dev.knative.sources.ping')).toThrow(/not valid JSON/);
});

describe('alarms', () => {
  const times = fc.date({ min: new Date('2026-01-01'), max: new Date('2033-01-01'), noInvalidDate: true });

  test('ring first at the time aimed for, which is at least 2 s ahead and not before the time wanted', () => {
    fc.assert(
      fc.property(times, fc.integer({ min: -5000, max: 299 * 86_400_000 }), (now, lead) => {
        const at = aim(new Date(now.getTime() + lead), now);
        expect(at - now - Math.max(lead, 2000)).toSatisfy((late) => late >= 0 && late < 1000);
        expect(CronExpressionParser.parse(alarmSchedule(at), { currentDate: now, tz: 'UTC' }).next().toDate()).toEqual(
          at,
        );
      }),
    );
  });

  test('have valid names that differ by instance, namespace and name', () => {
    const ref = { apiVersion: 'a.dev/v1', kind: 'A' };
    fc.assert(
      fc.property(fc.string({ minLength: 1, maxLength: 253, size: 'max' }), (name) => {
        const names = [
          alarmName('f', { ...ref, name }),
          alarmName('g', { ...ref, name }),
          alarmName('f', { ...ref, name, namespace: 'n' }),
          alarmName('f', { ...ref, name: `${name}.` }),
        ];
        expect(new Set(names.filter(isDnsLabel)).size).toBe(4);
      }),
    );
  });
});

describe('the API client', () => {
  test('keeps every digit of an integer, and text that looks like one', () => {
    const long = fc.bigInt({ min: 2n ** 53n, max: 2n ** 63n });
    fc.assert(
      fc.property(fc.jsonValue(), long, (other, integer) => {
        const text = `{"a":[${integer},-${integer}],"b":"\\",${integer}","c":0.${integer / 10n ** 6n}1,"d":${JSON.stringify(other)}}`;
        expect(parseJson(text).a).toEqual([integer, -integer]);
        expect(stringifyJson(parseJson(text))).toBe(text);
      }),
    );
  });

  test.each([
    [{ a: 1 }, { a: 1, b: null, c: undefined }, false],
    [{}, { labels: { a: null } }, false],
    [{}, { constructor: null }, false],
    [{ a: [{ x: 1, y: 2 }] }, { a: [{ y: 2, x: 1, z: undefined }] }, false],
    [{ a: [1, 2] }, { a: [2, 1] }, true],
    [{ a: 0 }, { a: null }, true],
    [{ a: 'text' }, { a: { b: 1 } }, true],
  ])('patching %j with %j changes it: %s', (target, patch, changes) => {
    expect(wouldChange(target, patch)).toBe(changes);
  });

  test('a name stays one path segment', () => {
    const get = (name) => pathOf({ verb: 'get', kind: ConfigMap, namespace: 'n', name });
    expect(get('a?b#c')).toBe('/api/v1/namespaces/n/configmaps/a%3Fb%23c');
    for (const name of ['', '..', 'a/b']) expect(() => get(name)).toThrow(/no ConfigMap can be named/);
  });

  test("a refusal does not repeat a Secret's data", async () => {
    const message = 'Secret "s" is invalid: data: Invalid value: "hunter2"';
    const body = JSON.stringify({ kind: 'Status', message, details: { causes: [{ field: 'data', message }] } });
    const kind = { ...ConfigMap, kind: 'Secret', plural: 'secrets' };
    const error = await httpCluster({ send: async () => ({ status: 422, body }) })
      .request({ verb: 'create', kind, namespace: 'n', name: 's' })
      .catch((error) => error);
    expect(error.message).toMatch(/^Secret "s" is invalid: data/);
    expect(error.message + JSON.stringify(error)).not.toContain('hunter2');
  });
});

describe('settings', () => {
  test.each([
    ['a=1', true],
    ['a == 1, b!=3', true],
    ['a in (0, 1),b notin (1),!c,b', true],
    ['c!=1,c notin (1)', true],
    ['x.dev/y=', true],
    ['a=2', false],
    ['a=1,c', false],
    ['!a', false],
    ['constructor', false],
  ])('the selector %s matches: %s', (text, matches) => {
    expect(parseSelector(text)({ a: '1', b: '2', 'x.dev/y': '' })).toBe(matches);
  });

  test.each([
    ['PORT', '80a'],
    ['K_SINK', 'broker/default'],
    ['ZEROLOOP_INSTANCE', 'Blue'],
    ['ZEROLOOP_NAMESPACE', 'a/b'],
    ['ZEROLOOP_WATCH_NAMESPACES', 'a b'],
    ['ZEROLOOP_WATCH_NAMESPACES', ','],
    ['ZEROLOOP_SELECTOR', 'a=1,'],
    ['ZEROLOOP_SELECTOR', 'a: b'],
    ['ZEROLOOP_SELECTOR', 'a>1'],
    ['ZEROLOOP_DEADLINE', '-1s'],
    ['ZEROLOOP_SWEEP_PERIOD', '1d'],
    ['ZEROLOOP_FANOUT_RATE', '0'],
    ['ZEROLOOP_TIMEZONE', 'Mars/Olympus'],
  ])('%s=%s is refused by name', (name, value) => {
    expect(() => readConfig(timer, { [name]: value })).toThrow(new RegExp(`^${name}: [^\n]+$`));
  });

  test("an alarm names the Service's namespace, which need not be its own", () => {
    const config = readConfig(timer, { K_SERVICE: 'timer', ZEROLOOP_NAMESPACE: 'alarms' }, 'pods');
    expect(config).toMatchObject({
      alarmNamespace: 'alarms',
      alarmSink: { ref: { name: 'timer', namespace: 'pods' } },
    });
  });

  test('namespaces are refused for a kind that has none', () => {
    const clusterScoped = { ...timer, for: { ...timer.for, namespaced: false } };
    expect(() => readConfig(clusterScoped, { ZEROLOOP_WATCH_NAMESPACES: 'a' })).toThrow(/ZEROLOOP_SELECTOR/);
  });
});

test('the queue refuses new keys when overloaded, and recovers', async () => {
  const queue = new RunQueue();
  let finish;
  const gate = new Promise((resolve) => {
    finish = resolve;
  });
  const runs = Array.from({ length: 256 }, (_, i) => queue.run(`${i}`, () => gate));
  await expect(queue.run('more', () => gate)).rejects.toThrow(/overloaded/);
  runs.push(queue.run('0', () => gate));
  finish('done');
  await Promise.all(runs);
  expect(await queue.run('more', () => gate)).toBe('done');
});
