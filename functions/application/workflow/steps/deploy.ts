import * as z from 'zod/mini';
import { specOf } from '../../definitions/index.ts';
import type { Component } from '../../kinds.ts';
import { ApplicationError, type Clusters, type Definitions, type Instance, LOCAL } from '../../model.ts';
import type { Placement, PolicyEffects } from '../../policies/policy.ts';
import { deliverInOrder } from '../in-order.ts';
import { fixedProperties, propertiesReader } from '../properties.ts';
import { type Fields, type Gate, isFilled, type StepAction, type StepType } from '../step.ts';

interface Choice {
  effects: PolicyEffects[];
  components: Component[];
  replicas: Map<string, string[]>;
}

export const deploy: StepType = {
  plan(step, { app, policies, definitions }): StepAction {
    const Properties = z.strictObject({
      policies: z.optional(z.array(z.string())),
      parallelism: z.optional(z.number()),
      auto: z.optional(z.boolean()),
      ignoreTerraformComponent: z.optional(z.boolean()),
    });
    const read = propertiesReader(Properties, step);

    function choose(properties: Fields): Choice {
      const { policies: names = [], ignoreTerraformComponent = true } = read(properties);
      const effects = names.flatMap((name, at) => {
        const builtIn = policies.builtIn.find((policy) => policy.name === name);
        if (builtIn || policies.custom.some((policy) => policy.name === name)) return builtIn?.effects ?? [];
        throw new ApplicationError(`${step.path}.properties.policies[${at}]: there is no policy "${name}"`);
      });
      const components = effects
        .reduce((all, { reshape }) => reshape?.(all) ?? all, app.spec.components)
        .filter((component) => !(ignoreTerraformComponent && isTerraform(component, definitions)));
      return { effects, components, replicas: replicasOf(effects, components) };
    }

    const planned = choose(fixedProperties(step));
    const mayAsk = step.properties.auto === false || step.inputs.some(({ into }) => into?.[0] === 'auto');
    const gate = (properties: Fields): Gate => ({
      message: `waiting for approval of "${step.name}"`,
      durationMs: read(properties).auto === false ? undefined : 0,
    });
    return {
      components: planned.components,
      replicas: planned.replicas,
      async instances(clusters, properties): Promise<Instance[]> {
        const { effects, components, replicas } = isFilled(step) ? choose(properties) : planned;
        const placements = await placementsOf(effects, clusters);
        return components.flatMap((component) =>
          (replicas.get(component.name) ?? [undefined]).flatMap((replicaKey) =>
            placements.map((placement) => ({ component, ...placement, clusterLabel: placement.cluster, replicaKey })),
          ),
        );
      },
      gate: mayAsk ? gate : undefined,
      run: deliverInOrder,
    };
  },
};

function isTerraform({ type }: Component, definitions: Definitions): boolean {
  const definition = definitions.components.get(type);
  return Boolean(definition && specOf(definition).schematic?.terraform);
}

/** A component that several policies select gets the keys of them all. */
function replicasOf(effects: PolicyEffects[], components: Component[]): Map<string, string[]> {
  const replicas = new Map<string, string[]>();
  for (const [name, keys] of effects.flatMap(({ replicate }) => [...(replicate?.(components) ?? [])])) {
    replicas.set(name, [...new Set([...(replicas.get(name) ?? []), ...keys])]);
  }
  return replicas;
}

async function placementsOf(effects: PolicyEffects[], clusters: Clusters): Promise<Placement[]> {
  const lists = await Promise.all(effects.flatMap(({ place }) => place?.(clusters) ?? []));
  if (lists.length === 0) return [{ cluster: LOCAL }];
  return [...new Map(lists.flat().map((place) => [`${place.cluster}/${place.namespace ?? ''}`, place])).values()];
}
