// Renders with the real cue and no cluster: what a cluster would say is given by the test.
import type { KubeObject, Setting } from 'zeroloop';
import * as z from 'zod/mini';
import { findPrograms } from '../../cli/cluster/index.ts';
import { type Cue, openCue } from '../../functions/application/cue/index.ts';
import type { App, Component } from '../../functions/application/kinds.ts';
import { ApplicationError, type Instance, type Rendered } from '../../functions/application/model.ts';
import { type RenderInputs, renderComponents } from '../../functions/application/rendering/index.ts';

const { cue: program } = await findPrograms(['cue']);
const STORED = { uid: 'u', resourceVersion: '1', creationTimestamp: '2026-01-01T00:00:00Z' };

export const defaultOf = <T>({ variable, schema }: Setting<T>): T =>
  z.parse(schema, variable === 'ZEROLOOP_CUE' ? program : undefined);

export function stored(kind: string, name: string, fields: object, metadata: object = {}): KubeObject {
  return { apiVersion: 'core.oam.dev/v1beta1', kind, metadata: { ...STORED, name, ...metadata }, ...fields };
}

/** A template, or a definition's whole `spec`. */
type Source = string | { template?: string; [field: string]: unknown };

export interface Scene extends Partial<Pick<RenderInputs, 'definitions' | 'trackedName'>> {
  components?: Record<string, Source>;
  traits?: Record<string, Source>;
  policies?: Record<string, Source>;
  metadata?: object;
  clusters?: Partial<RenderInputs['clusters']>;
  placement?: Partial<Instance>;
  /** Gets the size of each batch sent to cue. */
  batches?: number[];
}

function definitionsOf(kind: string, sources: Record<string, Source> = {}): Map<string, KubeObject> {
  return new Map(
    Object.entries(sources).map(([name, source]) => {
      const { template, ...spec } = typeof source === 'string' ? { template: source } : source;
      return [name, stored(kind, name, { spec: { schematic: { cue: { template } }, ...spec } })];
    }),
  );
}

export function inputsFor(components: Component[], scene: Scene): RenderInputs {
  const cue = openCue({ setting: defaultOf, deadline: new Date(Date.now() + 300_000) });
  const counted =
    <Q, A>(call: (questions: Q[]) => A) =>
    (questions: Q[]): A => {
      if (questions.length > 0) scene.batches?.push(questions.length);
      return call(questions);
    };
  const counting: Cue = { evaluate: counted(cue.evaluate), probe: counted(cue.probe), query: counted(cue.query) };
  const app: App = {
    ...stored('Application', 'shop', {}, { namespace: 'team', ...scene.metadata }),
    spec: { components },
  };
  return {
    app,
    revision: { name: 'shop-v3', revision: 3, revisionHash: 'abc' },
    definitions: scene.definitions ?? {
      components: definitionsOf('ComponentDefinition', scene.components),
      traits: definitionsOf('TraitDefinition', scene.traits),
      policies: definitionsOf('PolicyDefinition', scene.policies),
    },
    clusters: {
      version: async () => ({ major: '1', minor: 34, gitVersion: 'v1.34.3', platform: 'linux/amd64' }),
      isNamespaced: async (_cluster, { kind }) => !/^(Cluster|Namespace$|CustomResource)/.test(kind),
      live: async () => undefined,
      ...scene.clusters,
    },
    cue: counting,
    trackedName: scene.trackedName ?? (() => undefined),
  };
}

export function renderAll(components: Component[], scene: Scene): Promise<(Rendered | ApplicationError)[]> {
  const instances = components.map((component) => ({
    component,
    cluster: 'local',
    clusterLabel: '',
    ...scene.placement,
  }));
  return renderComponents(instances, inputsFor(components, scene));
}

/** The component `web`, of the scene's first type, with each of the scene's traits unless `component` lists its own. */
export async function render(scene: Scene, component: Partial<Component> = {}): Promise<Rendered> {
  const [type = ''] = Object.keys(scene.components ?? {});
  const traits = Object.keys(scene.traits ?? {}).map((trait) => ({ type: trait }));
  const [result] = await renderAll([{ name: 'web', type, traits, ...component }], scene);
  if (!result || result instanceof ApplicationError) throw result;
  return result;
}
