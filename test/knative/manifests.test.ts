import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { builtInFunctions } from '../../cli/functions.ts';
import { kustomizeTree } from '../../cli/manifests/kustomize.ts';
import { resourcesOf } from '../../cli/manifests/source.ts';
import { filtersOf, passes } from '../../cli/manifests/trigger.ts';
import { defineKind, watch } from '../../shared/index.ts';
import { KNATIVE, kustomize, ofKind, overlay } from './kustomize.ts';

const definitions = builtInFunctions.map(({ definition }) => definition);
const kindsOf = (definition) => [definition.for, ...(definition.watches ?? []).map(({ kind }) => kind)];
const names = (kinds) => [...new Set(kinds.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`))].sort();
const watchedBy = (objects) => ofKind(objects, 'ApiServerSource').map(({ spec }) => names(spec.resources));
const containersOf = (objects) => objects.flatMap(({ spec }) => spec?.template?.spec.containers ?? []);
let all;

beforeAll(async () => {
  all = await kustomize(KNATIVE);
});

test('knative/ is what `npm run generate` writes', () => {
  const paths = readdirSync(KNATIVE, { recursive: true }).filter((path) => statSync(join(KNATIVE, path)).isFile());
  const committed = Object.fromEntries(paths.map((path) => [path, readFileSync(join(KNATIVE, path), 'utf8')]));
  expect(committed).toEqual(kustomizeTree(definitions));
});

describe('the one source', () => {
  test('watches every kind once, by reference and in all namespaces', () => {
    expect(watchedBy(all)).toEqual([names(definitions.flatMap(kindsOf))]);
    const [{ spec }] = ofKind(all, 'ApiServerSource');
    expect(new Set(spec.resources.map((resource) => JSON.stringify(resource))).size).toBe(spec.resources.length);
    expect([spec.mode, spec.namespaceSelector]).toEqual(['Reference', {}]);
  });

  test.each(definitions)('with $name alone lists only its kinds', async (definition) => {
    const objects = await kustomize(overlay({ resources: ['base'], components: [`components/${definition.name}`] }));
    expect(watchedBy(objects)).toEqual([names(kindsOf(definition))]);
    expect(ofKind(objects, 'Service').map(({ metadata }) => metadata.name)).toEqual([definition.name]);
  });

  const kind = (name, plural) => defineKind({ apiVersion: 'example.com/v1', kind: name, plural, namespaced: true });
  const [Backup, Disk] = [kind('Backup', 'backups'), kind('Disk', 'disks')];
  const watching = (...labels) => ({
    name: 'backup',
    for: Backup,
    watches: labels.map((withLabel) => watch(Disk, () => undefined, { withLabel })),
  });

  test('selects by label unless something needs the whole kind', () => {
    const selectors = (...labels) => resourcesOf([watching(...labels)]).map(({ selector }) => selector);
    expect(selectors('a', 'a')).toEqual([undefined, { matchExpressions: [{ key: 'a', operator: 'Exists' }] }]);
    expect(selectors('a', undefined)).toEqual([undefined, undefined]);
  });

  test('is never given a kind that it would miss, or send twice', () => {
    expect(() => resourcesOf([{ for: kind('Gateway', 'gateways') }])).toThrow(/Gateway.*gatewaies/);
    expect(() => kustomizeTree([watching('a'), { name: 'disk', for: Disk }])).toThrow(/backup and disk/);
  });
});

describe.each(definitions)('$name', (definition) => {
  const own = (kind) =>
    ofKind(all, kind).find(({ metadata }) => metadata.labels['app.kubernetes.io/component'] === definition.name);

  test('is woken by its own kinds and address, and by nothing else', () => {
    const wakes = (attributes) => passes(own('Trigger').spec.filters, attributes);
    const ping = { type: 'dev.knative.sources.ping' };
    for (const other of definitions) {
      expect(wakes({ ...ping, function: other.name })).toBe(other === definition);
      for (const { apiVersion: apiversion, kind } of kindsOf(other)) {
        const isOwn = names(kindsOf(definition)).includes(`${apiversion} ${kind}`);
        const type = 'dev.knative.apiserver.ref.update';
        expect(wakes({ type, apiversion, kind })).toBe(isOwn);
        expect(wakes({ type, apiversion: 'elsewhere.example/v1', kind })).toBe(false);
        expect(wakes({ type: 'dev.zeroloop.reconcile', apiversion, kind, function: 'another' })).toBe(false);
      }
    }
    expect(wakes(ping)).toBe(false);
    expect(wakes({ ...ping, ...own('PingSource').spec.ceOverrides.extensions })).toBe(true);
    expect(passes(filtersOf(definition, 'second'), { ...ping, function: definition.name })).toBe(false);
  });

  test('has time for two runs, and its Trigger for more', () => {
    const { timeoutSeconds } = own('Service').spec.template.spec;
    expect(timeoutSeconds).toBeGreaterThan(120);
    expect(Number(/^PT(\d+)S$/.exec(own('Trigger').spec.delivery.timeout)[1])).toBeGreaterThan(timeoutSeconds);
  });

  test("keeps clear of what Knative's webhook refuses, though the CRD allows it", () => {
    const { metadata, spec } = own('Service');
    const { containers, ...pod } = spec.template.spec;
    const accepted = ['containerConcurrency', 'enableServiceLinks', 'serviceAccountName', 'timeoutSeconds'];
    expect(accepted).toEqual(expect.arrayContaining(Object.keys(pod)));
    expect(JSON.stringify(metadata)).not.toContain('autoscaling');
    expect(JSON.stringify(containers)).not.toMatch(/fieldRef|failureThreshold|"(PORT|K_SERVICE|K_REVISION)"/);
  });
});

test('no role has a wildcard', () => {
  const rules = all.flatMap((object) => object.rules ?? []);
  expect(rules.length).toBeGreaterThan(definitions.length);
  expect(JSON.stringify(rules)).not.toContain('*');
});

test('one `images` entry sets every image, and gives every Job a new name', async () => {
  const images = [{ name: 'zeroloop', newName: 'team/zeroloop', newTag: 'v2' }];
  const upgraded = await kustomize(overlay({ images }));
  expect(containersOf(upgraded).map(({ image }) => image)).toEqual(
    Array(2 * definitions.length).fill('team/zeroloop:v2'),
  );
  const jobs = [...ofKind(all, 'Job'), ...ofKind(upgraded, 'Job')].map(({ metadata }) => metadata.name);
  expect(new Set(jobs).size).toBe(2 * definitions.length);
  expect(ofKind(upgraded, 'ConfigMap')).toEqual([]);
});
