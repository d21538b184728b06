// The passes that a sweep or a change would bring. Both may also write by themselves, which is planned as a run of its own.
import { createApi } from '../../shared/api/client.ts';
import { InvalidObject } from '../../shared/api/errors.ts';
import { isSameKind, keyText, type ObjectKey, type ObjectRef, refTo } from '../../shared/api/kind.ts';
import type { FunctionDefinition, Targets, Watch } from '../../shared/function.ts';
import { type Run, untilRaceIsWon } from '../../shared/runtime/run.ts';
import { sweepStep } from '../../shared/runtime/sweep.ts';
import { type Progress, refText } from '../kit/index.ts';
import { isTroubled, type PlannedPass, planPass, planRun } from './pass.ts';
import type { Preview } from './preview.ts';

type Declared = Pick<FunctionDefinition, 'permissions' | 'watches'> & { for: Typed };
type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

export function isWatched({ for: own, watches = [] }: Declared, object: Typed): boolean {
  return [own, ...watches.map(({ kind }) => kind)].some((kind) => isSameKind(kind, object));
}

/** A kind that the cluster need not serve cannot be watched, so only a sweep sees such an object change. */
export function readsUnwatched(definition: Declared, object: Typed): boolean {
  const isRead = definition.permissions?.some(({ kind, optional }) => optional && isSameKind(kind, object)) ?? false;
  return isRead && !isWatched(definition, object);
}

/** Every object in the function's namespaces, then those that are gone and left something behind. */
export async function planSweep(preview: Preview, progress: Progress, only?: string): Promise<PlannedPass[]> {
  const { definition, config, objects } = preview.deployment;
  const kind = definition.for.unchecked;
  const api = createApi({ cluster: objects });
  const keys: ObjectKey[] = [];
  for (const namespace of only ? [only] : (config.namespaces ?? [undefined])) {
    for await (const { metadata } of api.each(kind, { namespace, metadataOnly: true })) keys.push(metadata);
  }
  const passes = await planEach(preview, keys, progress);

  let leftovers: ObjectKey[] = [];
  const ending = await planRun(preview, { trigger: 'sweep', object: undefined }, async (run) => {
    const step = await sweepStep(run, { part: config.namespaces?.length ?? 1 });
    leftovers = step.keys.filter(({ namespace }) => !only || !kind.namespaced || namespace === only);
    return { outcome: 'done' };
  });
  return [...passes, ...ifEventful(ending), ...(await planEach(preview, leftovers, progress))];
}

/** What the function would do on hearing that these objects have changed. */
export async function planChanged(preview: Preview, changed: ObjectRef[], progress: Progress): Promise<PlannedPass[]> {
  const { for: kind, watches = [] } = preview.deployment.definition;
  const found: Targets[] = changed.filter((ref) => isSameKind(ref, kind));
  const runs: PlannedPass[] = [];
  for (const object of changed) {
    for (const watch of watches.filter((candidate) => isSameKind(candidate.kind, object))) {
      const watched = await planRun(preview, { trigger: 'watch', object }, async (run) => {
        try {
          found.push(await untilRaceIsWon(() => targetsOf(run, watch, object)));
          return { outcome: 'done' };
        } catch (error) {
          if (error instanceof InvalidObject) return { outcome: 'stalled', reason: `InvalidSpec: ${error.message}` };
          throw error;
        }
      });
      runs.push(...ifEventful(watched));
    }
  }
  if (found.includes('sweep')) return [...runs, ...(await planSweep(preview, progress))];
  const keys = found.flat().filter((target) => typeof target === 'object');
  const distinct = new Map(keys.map((key) => [keyText(key), key]));
  return [...runs, ...(await planEach(preview, [...distinct.values()], progress))];
}

async function targetsOf(run: Run, watch: Watch, { name, namespace }: ObjectKey): Promise<Targets> {
  const key = { name, namespace };
  const object = await run.api.get(watch.kind, key);
  if (watch.withLabel && object?.metadata.labels?.[watch.withLabel] === undefined) return undefined;
  return watch.targets({ key, object }, run.context(), run.definition.for);
}

async function planEach(preview: Preview, keys: ObjectKey[], progress: Progress): Promise<PlannedPass[]> {
  const { name, for: kind } = preview.deployment.definition;
  const passes: PlannedPass[] = [];
  for (const key of keys) {
    const ref = refTo(kind, key);
    progress.update(`${name}: ${passes.length + 1} of ${keys.length}, ${refText(ref)}`);
    passes.push(await planPass(preview, ref));
  }
  return passes;
}

export function ifEventful(run: PlannedPass): PlannedPass[] {
  return run.writes.length > 0 || run.warnings.length > 0 || isTroubled(run) ? [run] : [];
}
