import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import type { KubeObject } from 'zeroloop';
import { startCluster, type TestCluster } from '../../cli/testing/index.ts';
import { unsupportedIn } from '../../functions/application/definitions/index.ts';
import type { Component } from '../../functions/application/kinds.ts';
import { selectorsOf } from '../../functions/application/references/selector.ts';
import { COMPONENTS, settings, TRAITS } from './built-in-properties.ts';
import { render } from './render-fixtures.ts';

const folder = process.env.ZEROLOOP_TEST_VELA_DEFINITIONS;
if (!folder)
  console.warn("KubeVela's built-in definitions are not tried: set ZEROLOOP_TEST_VELA_DEFINITIONS to their folder");

/** Their templates write an Ingress of a version that Kubernetes 1.22 removed. */
const OUTDATED = ['ingress', 'pure-ingress'];

/** The folder may be the Helm chart or a part of it, where a definition's only templating is its namespace. */
function definitionsOf(kind: string): Map<string, KubeObject> {
  if (!folder) return new Map();
  const found = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.ya?ml$/.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .filter((text) => new RegExp(`^kind: ${kind}$`, 'm').test(text))
    .map((text): KubeObject => parse(text.replace(/^( {2}namespace:) \{\{.*\}\}$/m, '$1 vela-system')));
  return new Map(found.map((definition) => [definition.metadata.name, definition]));
}

describe.runIf(folder)('the built-in definitions (needs ZEROLOOP_TEST_VELA_DEFINITIONS)', () => {
  const definitions = {
    components: definitionsOf('ComponentDefinition'),
    traits: definitionsOf('TraitDefinition'),
    policies: definitionsOf('PolicyDefinition'),
  };
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await startCluster();
    await cluster.kubectl('create', 'namespace', 'team');
    // A pass finds the sources before it renders.
    const [{ id }] = selectorsOf({ name: 'web', type: 'ref-objects', properties: COMPONENTS['ref-objects'] }, 'web');
    definitions.components.get('ref-objects').selected = new Map([[id, [settings('one')]]]);
  });
  afterAll(() => cluster?.stop());

  /** Gives the objects as JSON, once the server has accepted them. */
  async function dryRun(component: Partial<Component>): Promise<string> {
    const { workload, extras, waiting } = await render({ definitions }, component);
    expect(waiting).toBeUndefined();
    const items = [workload, ...extras].map((object) => object?.manifest);
    const [file, text] = [
      join(cluster.controlPlane.folder, 'rendered.json'),
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    ];
    writeFileSync(file, text);
    const accepted = await cluster.kubectl('create', '--dry-run=server', '--validate=strict', '-o', 'name', '-f', file);
    expect(accepted.trim().split('\n')).toHaveLength(items.length);
    return text;
  }

  const withTraits = (...types: string[]) => ({
    type: 'webservice',
    properties: COMPONENTS.webservice,
    traits: types.map((type) => ({ type, properties: TRAITS[type]?.[0] })),
  });

  test('are all covered here, and only helmchart is refused', () => {
    expect([...definitions.components.keys()].sort()).toEqual([...Object.keys(COMPONENTS), 'helmchart'].sort());
    expect([...definitions.traits.keys()].sort()).toEqual(Object.keys(TRAITS).sort());
    const all = Object.values(definitions).flatMap((group) => [...group]);
    expect(all.filter(([, definition]) => unsupportedIn(definition).length > 0).map(([name]) => name)).toEqual([
      'helmchart',
    ]);
  });

  test.each(Object.keys(COMPONENTS))('component %s renders objects that the server accepts', async (type) => {
    expect(await dryRun({ type, properties: COMPONENTS[type] })).toContain(`"workload.oam.dev/type":"${type}"`);
  });

  const current = Object.keys(TRAITS).filter((type) => !OUTDATED.includes(type));
  test.each(current)('trait %s renders objects that the server accepts', async (type) => {
    expect(await dryRun(withTraits(type))).toContain(TRAITS[type]?.[1]);
  });

  test.each(OUTDATED)('trait %s renders, but in a version that is no longer served', async (type) => {
    await expect(dryRun(withTraits(type))).rejects.toThrow(
      'no matches for kind "Ingress" in version "networking.k8s.io/v1beta1"',
    );
  });

  test('traits build on one another, with resource after sidecar', async () => {
    const types = [
      'sidecar',
      'resource',
      'init-container',
      'storage',
      'env',
      'lifecycle',
      'labels',
      'scaler',
      'command',
    ];
    const text = await dryRun(withTraits(...types));
    for (const type of types) expect(text).toContain(TRAITS[type]?.[1]);
  });
});
