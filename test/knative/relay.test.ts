import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { builtInFunctions } from '../../cli/functions.ts';
import { resourcesOf } from '../../cli/manifests/source.ts';
import { filtersOf, passes } from '../../cli/manifests/trigger.ts';
import { permissionsOf } from '../../shared/permissions.ts';
import { kustomize, ofKind, overlay } from './kustomize.ts';

const definitions = builtInFunctions.map(({ definition }) => definition);
const relayable = definitions.filter((definition) => definition.relayable);
const install = (names) =>
  kustomize(overlay({ resources: ['base'], components: names.map((name) => `components/${name}`) }));

test('remedy and work have a relay component', () => {
  expect(relayable.map(({ name }) => name).sort()).toEqual(['remedy', 'work']);
});

test('an install of relays alone has no source', async () => {
  const objects = await install(relayable.map(({ name }) => `${name}-relay`));
  expect(ofKind(objects, 'Deployment')).toHaveLength(relayable.length);
  expect(ofKind(objects, 'ApiServerSource')).toEqual([]);
});

describe.each(relayable)('$name-relay', (definition) => {
  const component = `${definition.name}-relay`;
  const others = definitions.filter((other) => other !== definition);

  test.each([0, 1, others.length])("in place %i leaves the source the other functions' kinds", async (place) => {
    const objects = await install(others.map(({ name }) => name).toSpliced(place, 0, component));
    expect(ofKind(objects, 'ApiServerSource').map(({ spec }) => spec.resources)).toEqual([resourcesOf(others)]);
  });

  test('gives the relay and the function the same cluster, scope and sink', async () => {
    const objects = await install([component]);
    const [relay, fn, job] = ['Deployment', 'Service', 'Job'].map(
      (kind) => ofKind(objects, kind)[0].spec.template.spec,
    );
    const { env, volumeMounts } = relay.containers[0];
    expect(relay.containers[0]).toMatchObject({ command: ['node', 'dist/relay.js'], args: [definition.name] });
    expect(fn).toMatchObject({ volumes: relay.volumes, containers: [{ env, volumeMounts }] });
    expect(relay.volumes).toEqual([
      { name: volumeMounts[0].name, secret: { secretName: `${definition.name}-objects` } },
    ]);
    expect(env).toContainEqual({
      name: 'ZEROLOOP_OBJECTS_KUBECONFIG',
      value: `${volumeMounts[0].mountPath}/kubeconfig`,
    });
    expect(env.some(({ name }) => name === 'ZEROLOOP_WATCH_NAMESPACES')).toBe(definition.for.namespaced);
    expect(job.containers[0].args).toContain('--relayed');
  });

  test("wakes no other instance of the function, and is not woken by another's events", async () => {
    const [{ spec }] = ofKind(await install([component]), 'Trigger');
    const { apiVersion: apiversion, kind } = definition.for;
    const takers = (addressee) =>
      [spec.filters, filtersOf(definition, 'local')].map((filters) =>
        passes(filters, { type: 'dev.knative.apiserver.ref.add', apiversion, kind, function: addressee }),
      );
    expect(takers(definition.name)).toEqual([true, false]);
    expect(takers(undefined)).toEqual([false, true]);
    expect(takers('third')).toEqual([false, false]);
  });

  test('has its rights listed in docs/relay.md', () => {
    const { objects, source } = permissionsOf(definition);
    const rows = Object.entries({ function: objects, relay: source }).flatMap(([holder, rules]) =>
      rules.map(
        ({ apiGroups: [group], resources, verbs }) =>
          `| ${definition.name} | ${holder} | ${group ? `\`${group}\`` : 'core'} | \`${resources}\` | ${verbs.join(', ')} |`,
      ),
    );
    const lines = readFileSync(new URL('../../docs/relay.md', import.meta.url), 'utf8').split('\n');
    expect(lines.filter((line) => line.startsWith(`| ${definition.name} | `))).toEqual(rows);
  });
});
