import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { startCluster } from '../../cli/testing/index.ts';
import {
  resolveDefinitions,
  specOf,
  templateOf,
  unsupportedIn,
} from '../../functions/application/definitions/index.ts';
import { defaultOf, inputsFor, stored } from './render-fixtures.ts';

const cluster = await startCluster();
afterAll(() => cluster.stop());

const { app } = inputsFor([{ name: 'web', type: 'box', traits: [{ type: 'size' }, { type: '../odd' }] }], {});
const resolve = (components: string[], traits: string[]) =>
  resolveDefinitions(app, { components, traits, policies: [] }, { api: cluster.api, setting: defaultOf });
const definition = (kind: string, name: string, namespace: string) => ({
  apiVersion: 'core.oam.dev/v1beta1',
  kind,
  metadata: { name, namespace },
  spec: { schematic: { cue: { template: `// ${namespace}` } } },
});

test("a type is unknown until it is defined, and the Application's namespace beats the system's", async () => {
  await expect(resolve(['box'], [])).rejects.toThrow(
    'component "web" (spec.components[0].type): no ComponentDefinition "box" in namespace team or vela-system',
  );

  await cluster.apply(readFileSync(new URL('../../functions/application/crds.yaml', import.meta.url), 'utf8'));
  await cluster.kubectl('wait', '--for=condition=Established', 'crd', '--all');
  for (const name of ['team', 'vela-system']) await cluster.kubectl('create', 'namespace', name);
  await cluster.apply(definition('ComponentDefinition', 'box', 'team'));
  await cluster.apply(definition('ComponentDefinition', 'box', 'vela-system'));
  await cluster.apply(definition('TraitDefinition', 'size', 'vela-system'));

  const { components, traits } = await resolve(['box', 'box'], ['size']);
  const templates = [...components.values(), ...traits.values()].map((found) => templateOf(specOf(found)));
  expect(templates).toEqual(['// team', '// vela-system']);
  await expect(resolve([], ['../odd'])).rejects.toThrow(
    'component "web" (spec.components[0].traits[1].type): no TraitDefinition',
  );
});

test.each([
  ['ComponentDefinition', { schematic: { helm: {} } }, 'helm schematic'],
  ['TraitDefinition', { schematic: { terraform: {} } }, 'terraform schematic'],
  ['TraitDefinition', { schematic: { cue: { template: 'import "vela/kube"' } } }, 'vela/kube'],
  ['PolicyDefinition', { scope: 'Application' }, 'scope Application'],
])('a %s with %j is beyond us', (kind, spec, feature) => {
  expect(unsupportedIn(stored(kind, 'odd', { spec }))).toEqual([expect.stringContaining(feature)]);
});
