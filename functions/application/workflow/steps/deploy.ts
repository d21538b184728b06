import * as z from 'zod/mini';
import { specOf } from '../../definitions/index.ts';
import type { Component } from '../../kinds.ts';
import { ApplicationError, type Clusters, type Definitions, type Instance, LOCAL } from '../../model.ts';
import type { Placement, PolicyEffects } from '../../policies/policy.ts';
import { parseProperties } from '../../properties.ts';
import { deliverInOrder } from '../in-order.ts';
import type { StepAction, StepType } from '../step.ts';

export const deploy: StepType = {
  plan({ name: stepName, properties, path }, { app, policies, definitions }): StepAction {
    const Properties = z.object({
      policies: z.optional(z.array(z.string())),
      parallelism: z.optional(z.number()),
      auto: z.optional(z.boolean()),
      ignoreTerraformComponent: z.optional(z.boolean()),
    });
    const {
      policies: names = [],
      auto,
      ignoreTerraformComponent = true,
    } = parseProperties(Properties, properties, path);
    const effects = names.flatMap((name, at) => {
      const builtIn = policies.builtIn.find((policy) => policy.name === name);
      if (builtIn || policies.custom.some((policy) => policy.name === name)) return builtIn?.effects ?? [];
      throw new ApplicationError(`${path}.properties.policies[${at}]: there is no policy "${name}"`);
    });
    const components = effects
      .reduce((all, { reshape }) => reshape?.(all) ?? all, app.spec.components)
      .filter((component) => !(ignoreTerraformComponent && isTerraform(component, definitions)));
    const replicas = replicasOf(effects, components);
    return {
      components,
      replicas,
      async instances(clusters): Promise<Instance[]> {
        const placements = await placementsOf(effects, clusters);
        return components.flatMap((component) =>
          (replicas.get(component.name) ?? [undefined]).flatMap((replicaKey) =>
            placements.map((placement) => ({ component, ...placement, clusterLabel: placement.cluster, replicaKey })),
          ),
        );
      },
      gate: auto === false ? () => ({ message: `waiting for approval of "${stepName}"` }) : undefined,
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
