import type { Api } from '../../shared/api/api.ts';
import { ApiError } from '../../shared/api/errors.ts';
import { type Kind, type KubeObject, refTo } from '../../shared/api/kind.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { hasFinalizer, MANAGED_BY } from '../../shared/protocols/finalizer.ts';
import { objectsOf } from '../doctor/site.ts';
import { type Facts, namespacesOf } from './leaving.ts';
import type { Step } from './step.ts';

const MOST_CONFLICTS = 20;

/** Takes the function's finalizers off the objects with this instance's stamp, and off what it made for them. */
export async function* releases(api: Api, definition: FunctionDefinition, facts: Facts): AsyncIterable<Step> {
  const { finalizer, for: kind } = definition;
  if (!finalizer) return;
  const { name, alsoServes = [] } = finalizer;
  const own = [name, ...alsoServes.filter(({ on }) => !on).map((served) => served.name)];
  // Instances in different clusters share a hub, and may share a name.
  for await (const object of objectsOf(api, definition, kind.namespaced ? namespacesOf(facts) : undefined)) {
    const stamp = object.metadata.annotations?.[MANAGED_BY];
    if (stamp !== facts.instance) {
      const detail = "its finalizer is not zeroloop's, and needs its own controller";
      if (!stamp && hasFinalizer(object, name)) yield { action: 'keep', object: refTo(kind, object.metadata), detail };
      continue;
    }
    // The stamp outlasts a hand-over, and the finalizer is then the other controller's.
    const ignored = definition.ignores?.(object.metadata);
    if (ignored) {
      yield { action: 'keep', object: refTo(kind, object.metadata), detail: ignored };
      continue;
    }
    // The stamp leads to these, so it goes last.
    for (const { name: served, on } of alsoServes) {
      for await (const made of on ? api.each(on.kind.unchecked, { labels: on.labels(object) }) : []) {
        if (on && hasFinalizer(made, served)) yield release(api, on.kind.unchecked, made, [served]);
      }
    }
    yield release(api, kind.unchecked, object, own, stamp);
  }
}

function release(api: Api, kind: Kind, listed: KubeObject, finalizers: string[], stamp?: string): Step {
  const isHeldBack = (object: KubeObject): boolean =>
    object.metadata.deletionTimestamp !== undefined && finalizers.some((name) => hasFinalizer(object, name));

  async function attempt(): Promise<void> {
    let object = await api.get(kind, listed.metadata);
    const isOurs = (read?: KubeObject): read is KubeObject =>
      read?.metadata.uid === listed.metadata.uid && (!stamp || read.metadata.annotations?.[MANAGED_BY] === stamp);
    if (isOurs(object) && isHeldBack(object) && !hasFinalizer(object, 'orphan')) {
      // It is about to vanish, and the garbage collector would then take all that it owns.
      await api.delete(kind, object, { propagation: 'Orphan' });
      object = await api.get(kind, listed.metadata);
    }
    if (!isOurs(object)) return;
    const rest = object.metadata.finalizers?.filter((name) => !finalizers.includes(name));
    await api.patch(kind, object, { metadata: { finalizers: rest, annotations: stamp && { [MANAGED_BY]: null } } });
  }

  const held = finalizers.filter((name) => hasFinalizer(listed, name));
  const fate = isHeldBack(listed) ? '; its deletion ends with no clean-up, and what it owns stays' : '';
  return {
    action: 'release',
    object: refTo(kind, listed.metadata),
    detail: `from ${held.join(', ') || MANAGED_BY}${fate}`,
    run: () => despiteConflicts(attempt),
  };
}

export async function despiteConflicts(attempt: () => Promise<void>): Promise<void> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ApiError && error.isConflict) || conflicts >= MOST_CONFLICTS) throw error;
    }
  }
}
