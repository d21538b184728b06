// A `ref-objects` template is given the objects themselves, in place of their selectors.
import type { NewObject } from 'zeroloop';
import { describeRef, identityOf } from '../clusters/refs.ts';
import type { Component } from '../kinds.ts';
import { ApplicationError, type Manifest, type Rendered, type ResourceRef } from '../model.ts';
import { type BoundDefinition, selectorsOf } from '../references/selector.ts';
import { keyOf, ownerOf } from '../tracking/ownership.ts';
import type { RenderInputs } from './inputs.ts';

export function parameterOf(component: Component, definition: BoundDefinition): { objects: NewObject[] } {
  const byPlace = sourcesOf(component, definition).map(
    ({ object }) => [identityOf(refTo(object, '')), object] as const,
  );
  return { objects: [...new Map(byPlace).values()] };
}

/** With a policy that adopts or shares objects, a copy in the place of its source would change it, and delete it in the end. */
export async function spareSources(
  { instance: { component }, workload, extras }: Rendered,
  definition: BoundDefinition,
  { app, clusters }: RenderInputs,
): Promise<void> {
  const sources = sourcesOf(component, definition).map(({ object, cluster }) => refTo(object, cluster));
  async function isSameObject(copy: ResourceRef, source: ResourceRef): Promise<boolean> {
    if (identityOf({ ...copy, cluster: source.cluster }) !== identityOf(source)) return false;
    if (copy.cluster === source.cluster) return true;
    // One cluster may have two names.
    const live = await clusters.live(copy);
    return !!live && ownerOf(live) !== keyOf(app) && live.metadata.uid === (await clusters.live(source))?.metadata.uid;
  }
  for (const { manifest, cluster } of [...(workload ? [workload] : []), ...extras]) {
    const copy = refTo(manifest, cluster);
    for (const source of sources) {
      if (!(await isSameObject(copy, source))) continue;
      throw new ApplicationError(
        `component "${component.name}": ${describeRef(copy)} would replace its own source; send it to another namespace or cluster`,
      );
    }
  }
}

function sourcesOf(component: Component, { selected }: BoundDefinition): { object: NewObject; cluster: string }[] {
  return selectorsOf(component, `component "${component.name}"`).flatMap(({ id, path, cluster }) => {
    const objects = selected?.get(id);
    if (!objects) throw new ApplicationError(`${path}: must be given whole, in the component or in one override`);
    return objects.map((object) => ({ object, cluster }));
  });
}

function refTo(object: NewObject | Manifest, cluster: string): ResourceRef {
  const { apiVersion, kind, metadata } = object as Manifest;
  return { cluster, apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}
