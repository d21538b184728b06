// Delivers several components in one step.
import type { Instance } from '../model.ts';
import type { Delivered, StepResult, StepTools } from './step.ts';
import { gives } from './values/declared.ts';

/**
 * An instance waits only for what it needs in the same place, so one slow cluster holds up no other. With `isHasty` it
 * waits only for its inputs, and the step only for everything to be applied.
 */
export async function deliverInOrder(
  { instances, deliver, share }: StepTools,
  { isHasty = false } = {},
): Promise<StepResult> {
  const started = new Map<Instance, Promise<Delivered | undefined>>();
  function neededBy(instance: Instance): Instance[] {
    const { dependsOn = [], inputs = [] } = instance.component;
    const names = isHasty ? [] : dependsOn;
    if (names.length + inputs.length === 0) return [];
    return instances.filter(
      (other) =>
        (names.includes(other.component.name) && isAwaited(other, instance, instances)) ||
        (inputs.some(({ from }) => gives(other.component, from)) && isNear(other, instance)),
    );
  }
  async function afterNeeds(instance: Instance): Promise<Delivered | undefined> {
    const results = await Promise.all(neededBy(instance).map(start));
    if (!results.every((result) => result?.state === 'healthy')) return undefined;
    const result = await deliver(instance);
    if (result.state !== 'healthy' || !instance.component.outputs?.length) return result;
    return share(result.rendered).then(
      () => result,
      (error: unknown) => ({ state: 'failed', error }),
    );
  }
  function start(instance: Instance): Promise<Delivered | undefined> {
    const result = started.get(instance) ?? afterNeeds(instance);
    started.set(instance, result);
    return result;
  }

  const results = await Promise.all(instances.map(start));
  const errors = results.flatMap((result) => (result?.state === 'failed' ? [result.error] : []));
  if (errors.length > 0) throw new AggregateError(errors);
  const waits = instances.flatMap((instance, at) => {
    const result = results[at];
    const key = [instance.cluster, instance.namespace, instance.replicaKey, instance.component.name]
      .filter(Boolean)
      .join('/');
    if (!result) return `${key} waits for a dependency`;
    if (result.state !== 'waiting' || (isHasty && result.isApplied)) return [];
    return `${key} is not healthy${result.why ? ` (${result.why})` : ''}`;
  });
  return waits.length > 0 ? { state: 'waiting', message: waits.join(', ') } : { state: 'succeeded' };
}

/** In the same place as `instance`, and of its replica or of none. */
export function isNear(other: Instance, instance: Instance): boolean {
  return isSamePlace(other, instance) && (!other.replicaKey || other.replicaKey === instance.replicaKey);
}

/** Of a replicated dependency, the replica with the same key is meant, and all of them if there is none such. */
function isAwaited(other: Instance, instance: Instance, all: Instance[]): boolean {
  if (!isSamePlace(other, instance)) return false;
  return isNear(other, instance) || !all.some((twin) => twin.component === other.component && isNear(twin, instance));
}

function isSamePlace(a: Instance, b: Instance): boolean {
  return a.cluster === b.cluster && a.namespace === b.namespace;
}
