// Which objects get a pass.
import { createApi } from '../../shared/api/client.ts';
import { InvalidObject } from '../../shared/api/errors.ts';
import { isSameKind, keyText, type ObjectKey, type ObjectRef, refTo } from '../../shared/api/kind.ts';
import type { Targets } from '../../shared/function.ts';
import { withDeadline } from '../../shared/runtime/run.ts';
import { sweepStep } from '../../shared/runtime/sweep.ts';
import { newTrace } from './pass.ts';
import type { Preview } from './preview.ts';

/** Every object in the function's namespaces, then those that are gone and left something behind. */
export async function everyObject({ deployment }: Preview, only?: string): Promise<ObjectRef[]> {
  const { definition, config, objects } = deployment;
  const kind = definition.for.unchecked;
  const keys: ObjectKey[] = [];
  for (const namespace of only ? [only] : (config.namespaces ?? [undefined])) {
    for await (const { metadata } of createApi({ cluster: objects }).each(kind, { namespace, metadataOnly: true })) {
      keys.push(metadata);
    }
  }
  const last = { part: config.namespaces?.length ?? 1 };
  const { keys: leftovers } = await withDeadline(deployment, newTrace(), (run) => sweepStep(run, last));
  keys.push(...leftovers.filter(({ namespace }) => !only || !kind.namespaced || namespace === only));
  return keys.map((key) => refTo(kind, key));
}

/** The objects that the function would reconcile on hearing that these have changed. */
export async function objectsWokenBy(preview: Preview, changed: ObjectRef[]): Promise<ObjectRef[]> {
  const { for: kind, watches = [] } = preview.deployment.definition;
  const keys: ObjectKey[] = changed.filter((ref) => isSameKind(ref, kind));
  let isSweep = false;
  for (const key of changed) {
    for (const watch of watches.filter((candidate) => isSameKind(candidate.kind, key))) {
      const targets = await withDeadline(preview.deployment, newTrace(), async (run): Promise<Targets> => {
        const object = await run.api.get(watch.kind, key);
        if (watch.withLabel && object?.metadata.labels?.[watch.withLabel] === undefined) return undefined;
        return watch.targets({ key: { name: key.name, namespace: key.namespace }, object }, run.context(), kind);
      }).catch((error: unknown) => {
        throw error instanceof InvalidObject ? new Error(`InvalidSpec: ${error.message}`) : error;
      });
      if (targets === 'sweep') isSweep = true;
      else keys.push(...[targets ?? []].flat());
    }
  }
  if (isSweep) keys.push(...(await everyObject(preview)));
  return [...new Map(keys.map((key) => [keyText(key), refTo(kind, key)])).values()];
}
