import { setTimeout as sleep } from 'node:timers/promises';
import { eachAtOnce, type Kind, type KubeObject, messageOf } from 'zeroloop';
import { applyObject, type Target } from './apply.ts';
import { isStaleRead } from './calls.ts';
import { bodyOf, type Item, isSelfDeletingJob, locate, objectionTo } from './items.ts';
import { apiVersionOf, type Identifier, isKind, nameOf, SPEC_HASH } from './kinds.ts';
import { treeAt } from './manifest/tree.ts';
import { isOwnedBy } from './ownership.ts';
import { MOST_TRIES, type Pass } from './pass.ts';
import { planBatches } from './plan.ts';
import { type Result, type Results, wasAppliedUnwatched } from './status.ts';

/** The rest of a run is for pruning, the ledger and the status. */
const TIME_SHARE = 0.6;
/** A write this soon after a generation was first seen is its delivery, not a repair. */
const DELIVERY_MS = 3000;
const CONTESTED_WITHIN_MS = 30_000;
const NEW_KIND_WAITS_MS = [50, 100, 200, 400, 800, 1600];

/** Applies the manifests and adds to `results`. Those that there is no time for get no result. */
export async function deliver(pass: Pass, items: Item[], results: Results): Promise<void> {
  const awaited = new Set<string>();
  for (const batch of planBatches(pass.work, items, Math.random())) {
    if (pass.hasUsed(TIME_SHARE)) return;
    let targets: Target[] = [];
    for (const item of batch) {
      const prepared = await prepare(pass, item, items, awaited);
      if ('body' in prepared) targets.push(prepared);
      else results.set(item.index, prepared);
    }
    for (let tries = 1; targets.length > 0 && tries <= MOST_TRIES; tries++) {
      targets = await applyBatch(pass, targets, results);
    }
    for (const { index, id, manifest } of batch) {
      if (!isKind(id, 'apiextensions.k8s.io', 'CustomResourceDefinition')) continue;
      const { group, names } = treeAt(manifest.spec);
      if (results.get(index)?.isWritten) awaited.add(`${group}/${treeAt(names).kind}`);
    }
  }
}

async function prepare(pass: Pass, item: Item, items: Item[], awaited: Set<string>): Promise<Target | Result> {
  const unnamed = { ordinal: item.id.ordinal };
  let body: Target['body'];
  let kind: Kind | undefined;
  try {
    body = bodyOf(item);
  } catch (error) {
    return { id: unnamed, problem: messageOf(error) };
  }
  const unmapped = 'failed to find gvr from restmapping';
  try {
    kind = (await pass.discover(item.id)) ?? (await discoverNew(pass, item.id, awaited));
  } catch (error) {
    return { id: unnamed, problem: `${unmapped}: ${messageOf(error)}` };
  }
  if (!kind) {
    const problem = `${unmapped}: no matches for kind "${item.id.kind}" in version "${apiVersionOf(item.id)}"`;
    return { id: unnamed, problem, exists: false };
  }
  const id = locate(item.id, kind);
  const problem = objectionTo(item, kind, items);
  return problem ? { id, problem } : { index: item.index, id, kind, body };
}

/** A CRD that this pass has written takes a moment to be served. */
async function discoverNew(pass: Pass, id: Identifier, awaited: Set<string>): Promise<Kind | undefined> {
  const groupKind = `${id.group}/${id.kind}`;
  if (!awaited.has(groupKind)) return undefined;
  for (const wait of NEW_KIND_WAITS_MS) {
    const kind = await pass.spoke.discover({ apiVersion: apiVersionOf(id), kind: id.kind ?? '' });
    if (kind || pass.hasUsed(TIME_SHARE)) return kind;
    await sleep(wait);
  }
  awaited.delete(groupKind);
  return undefined;
}

/** Read, record, fence, write. Returns the targets that changed between their read and their write. */
async function applyBatch(pass: Pass, targets: Target[], results: Results): Promise<Target[]> {
  const { spoke, ledger } = pass;
  const skipped = new Set<Target>();
  await eachAtOnce(targets, async (target) => {
    const { id, kind, body } = target;
    try {
      target.live = await spoke.get(kind, { name: body.metadata.name, namespace: id.namespace });
      if (!hasRunAndGone(pass, target)) return;
      results.set(target.index, { id, exists: false });
    } catch (error) {
      // It stays out of the ledger, where an entry that cannot be read would block the Work's deletion.
      results.set(target.index, { id, problem: messageOf(error) });
    }
    skipped.add(target);
  });
  const due = targets.filter((target) => !skipped.has(target));
  if (due.length === 0) return [];

  for (const { id } of due) ledger.record(id, ledger.uidOf(id));
  await ledger.save();
  // Another pass may have run such a Job since the ledger was read.
  if (due.some((target) => !target.live && isSelfDeletingJob(target.id, target.body))) await ledger.confirm();
  await pass.fence();

  const stale = new Set<Target>();
  let isFirst = true;
  const write = async (target: Target): Promise<void> => {
    // A batch that has been read makes some progress, however late it is.
    if (!isFirst && pass.hasUsed(TIME_SHARE)) return;
    isFirst = false;
    const { id, live } = target;
    try {
      const { uid, generation, resourceVersion } = (await applyObject(pass, target)).metadata;
      ledger.record(id, uid);
      const isWritten = resourceVersion !== live?.metadata.resourceVersion;
      const isContested = isWritten && live !== undefined && isDelivered(target) && wasJustRepaired(pass, live);
      if (isContested) pass.context.warn(`something keeps changing ${nameOf(id)} back`);
      results.set(target.index, { id, exists: true, generation, isWritten, isContested });
    } catch (error) {
      if (isStaleRead(error)) stale.add(target);
      results.set(target.index, {
        id,
        problem: messageOf(error),
        exists: !!live,
        generation: live?.metadata.generation,
      });
    }
  };
  // New content goes in the Work's order. The rest is only checked for drift, where order means nothing.
  const isDelivered = ({ live, body }: Target): boolean =>
    live !== undefined &&
    isOwnedBy(live, ledger.owner) &&
    live.metadata.annotations?.[SPEC_HASH] === body.metadata.annotations?.[SPEC_HASH];
  for (const target of due) if (!isDelivered(target)) await write(target);
  await eachAtOnce(due.filter(isDelivered), write);
  await ledger.save();
  return due.filter((target) => stale.has(target));
}

function wasJustRepaired({ manager, ledger, context }: Pass, live: KubeObject): boolean {
  const at = Date.parse(String(live.metadata.managedFields?.find((entry) => entry.manager === manager)?.time));
  return at >= ledger.since.getTime() + DELIVERY_MS && context.now.getTime() - at < CONTESTED_WITHIN_MS;
}

/** Repairing the absence of such a Job would run it again on every sweep. */
function hasRunAndGone({ ledger, work }: Pass, target: Target): boolean {
  const { id, live } = target;
  if (!isSelfDeletingJob(id, target.body) || (live && !live.metadata.deletionTimestamp)) return false;
  return ledger.uidOf(id) !== undefined || wasAppliedUnwatched(work, id);
}
