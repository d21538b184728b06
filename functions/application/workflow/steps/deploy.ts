import * as z from 'zod/mini';
import type { App, Component } from '../../kinds.ts';
import { type Clusters, type Definitions, type Instance, LOCAL, type Unsupported } from '../../model.ts';
import { policiesOf } from '../../policies/index.ts';
import type { Placement, PolicyEffects } from '../../policies/policy.ts';
import { parseProperties } from '../../properties.ts';
import type { Delivered, StepAction, StepResult, StepTools, StepType } from '../step.ts';

const Properties = z.object({
  policies: z.optional(z.array(z.string())),
  parallelism: z.optional(z.number()),
  auto: z.optional(z.boolean()),
  ignoreTerraformComponent: z.optional(z.boolean()),
});
const TerraformDefinition = z.object({ spec: z.object({ schematic: z.object({ terraform: z.object({}) }) }) });

export const deploy: StepType = {
  unsupported: (properties, path, app) => [
    ...(properties.auto === false ? [{ path: `${path}.properties.auto`, what: 'manual approval' }] : []),
    ...policiesByReference(properties.policies, `${path}.properties.policies`, app),
  ],

  plan(properties, path, { app, policies, definitions }): StepAction {
    const { policies: names = [], ignoreTerraformComponent = true } = parseProperties(Properties, properties, path);
    const effects = names.flatMap((name) => policies.builtIn.find((policy) => policy.name === name)?.effects ?? []);
    const components = effects
      .reduce((all, { reshape }) => reshape?.(all) ?? all, app.spec.components)
      .filter((component) => !(ignoreTerraformComponent && isTerraform(component, definitions)));
    return {
      components,
      async instances(clusters): Promise<Instance[]> {
        const placements = await placementsOf(effects, clusters);
        return components.flatMap((component) =>
          placements.map((placement) => ({ component, ...placement, clusterLabel: placement.cluster })),
        );
      },
      run: deliverInOrder,
    };
  },
};

function policiesByReference(names: unknown, path: string, app: App): Unsupported[] {
  const known = new Set(policiesOf(app).map(({ name }) => name));
  return (Array.isArray(names) ? names : []).flatMap((name, at) =>
    typeof name === 'string' && !known.has(name)
      ? [{ path: `${path}[${at}]`, what: `"${name}" is not in spec.policies, and Policy objects are not read` }]
      : [],
  );
}

function isTerraform({ type }: Component, definitions: Definitions): boolean {
  return z.safeParse(TerraformDefinition, definitions.components.get(type)).success;
}

async function placementsOf(effects: PolicyEffects[], clusters: Clusters): Promise<Placement[]> {
  const lists = await Promise.all(effects.flatMap(({ place }) => place?.(clusters) ?? []));
  if (lists.length === 0) return [{ cluster: LOCAL }];
  return [...new Map(lists.flat().map((placement) => [placeOf(placement), placement])).values()];
}

/** An instance waits only for its dependencies in the same place, so one slow cluster holds up no other. */
async function deliverInOrder({ instances, deliver }: StepTools): Promise<StepResult> {
  const byKey = new Map(instances.map((instance) => [keyOf(instance, instance.component.name), instance]));
  const started = new Map<Instance, Promise<Delivered | undefined>>();
  const afterDependencies = async (instance: Instance): Promise<Delivered | undefined> => {
    const needed = (instance.component.dependsOn ?? []).flatMap((name) => byKey.get(keyOf(instance, name)) ?? []);
    const results = await Promise.all(needed.map(start));
    return results.every((result) => result?.state === 'healthy') ? deliver(instance) : undefined;
  };
  const start = (instance: Instance): Promise<Delivered | undefined> => {
    const result = started.get(instance) ?? afterDependencies(instance);
    started.set(instance, result);
    return result;
  };

  const results = await Promise.all(instances.map(start));
  const errors = results.flatMap((result) => (result?.state === 'failed' ? [result.error] : []));
  if (errors.length > 0) throw new AggregateError(errors);
  const waits = instances.flatMap((instance, at) => {
    const result = results[at];
    const key = keyOf(instance, instance.component.name);
    if (!result) return `${key} waits for a dependency`;
    return result.state === 'waiting' ? `${key} is not healthy${result.why ? ` (${result.why})` : ''}` : [];
  });
  return waits.length > 0 ? { state: 'waiting', message: waits.join(', ') } : { state: 'succeeded' };
}

function placeOf({ cluster, namespace }: Placement): string {
  return namespace ? `${cluster}/${namespace}` : cluster;
}

function keyOf(place: Placement, component: string): string {
  return `${placeOf(place)}/${component}`;
}
