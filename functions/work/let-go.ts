import { eachAtOnce, type Kind, type KubeObject, messageOf } from 'zeroloop';
import { isStaleRead } from './calls.ts';
import { type Item, mayName } from './items.ts';
import { type Identifier, isKind, type LedgerEntry, nameOf } from './kinds.ts';
import { coOwnersOf, isOrphan, isOwnedBy, isPreexisting, policyOf, releaseOf } from './ownership.ts';
import { MOST_TRIES, type Pass } from './pass.ts';
import { DefaultPolicy } from './settings.ts';
import { batchesOf } from './waves.ts';

const TIME_SHARE = 0.8;

/** What became of one ledger entry's object. */
export interface Parting {
  entry: LedgerEntry;
  /** `left`: it exists, and is not ours, or no longer. `unreached`: the run had no time for it. */
  state: 'gone' | 'left' | 'deleting' | 'failed' | 'unreached';
  problem?: string;
  found?: { kind: Kind; live: KubeObject } | undefined;
}

export interface Staying {
  /** The ledger entries that are still wanted. */
  entries: LedgerEntry[];
  /** Manifests that ask for their object to be kept, though that may never have been applied. */
  orphans: Item[];
}

/** Deletes or releases the objects of these entries, in reverse wave order. */
export async function letGo(pass: Pass, entries: LedgerEntry[], staying: Staying): Promise<Parting[]> {
  const partings = entries.map((entry): Parting => ({ entry, state: 'unreached' }));
  for (let batch of batchesOf(partings, ({ entry }) => entry).reverse()) {
    if (pass.hasUsed(TIME_SHARE)) break;
    for (let tries = 1; batch.length > 0 && tries <= MOST_TRIES; tries++) {
      await eachAtOnce(batch, (parting) => read(pass, parting, staying));
      const ours = batch.filter(({ state }) => state === 'unreached');
      if (ours.length > 0) await pass.fence();
      const stale: Parting[] = [];
      await eachAtOnce(ours, async (parting) => {
        try {
          await part(pass, parting, partings, staying);
        } catch (error) {
          if (isStaleRead(error)) stale.push(parting);
          fail(parting, error);
        }
      });
      batch = stale;
    }
  }
  return partings;
}

/** Why the pass has to come back for these, if it has. */
export function delayIn(partings: Parting[]): string | undefined {
  const failed = partings.find(({ state }) => state === 'failed');
  if (failed) return `cannot remove ${nameOf(failed.entry)}: ${failed.problem}`;
  const deleting = partings.find(({ state }) => state === 'deleting');
  return deleting && `${nameOf(deleting.entry)} is still being deleted`;
}

/** Puts a failure where `kubectl describe` shows it, since the object has no manifest, and so no condition. */
export async function reportFailure({ context, work }: Pass, partings: Parting[]): Promise<void> {
  const problem = delayIn(partings.filter(({ state }) => state === 'failed'));
  if (problem) await context.events.warning(work, 'RemovalFailed', problem);
}

/** Settles the entries that need no write, and leaves the others `unreached`. */
async function read(pass: Pass, parting: Parting, staying: Staying): Promise<void> {
  const { entry } = parting;
  try {
    const kind = await pass.discover(entry, { anyVersion: true });
    const live = kind && (await pass.spoke.get(kind, { name: entry.name ?? '', namespace: entry.namespace }));
    parting.found = kind && live && { kind, live };
    // One object can be served under two groups.
    const isWanted = staying.entries.some(({ uid }) => uid === live?.metadata.uid);
    parting.state = !live ? 'gone' : isWanted || !isOwnedBy(live, pass.ledger.owner) ? 'left' : 'unreached';
  } catch (error) {
    fail(parting, error);
  }
}

async function part(pass: Pass, parting: Parting, all: Parting[], staying: Staying): Promise<void> {
  if (!parting.found) return;
  const { spoke, ledger, manager, work, context } = pass;
  const { entry, found } = parting;
  const { kind, live } = found;
  const contents = all.filter((other) => holds(entry, other.entry));
  const isKept =
    isOrphan(policyOf(work) || context.setting(DefaultPolicy)) ||
    isOrphan(policyOf(live)) ||
    staying.orphans.some((item) => mayName(item, entry)) ||
    isPreexisting(live) ||
    coOwnersOf(live, ledger.owner).length > 0 ||
    staying.entries.some((other) => holds(entry, other)) ||
    contents.some(({ state }) => state === 'left') ||
    (isContainer(entry) && (await ledger.othersEntries()).some((other) => holds(entry, other)));
  if (isKept) {
    await spoke.patch(kind, live, releaseOf(live, ledger.owner, manager), { fieldManager: manager });
    parting.state = 'left';
    return;
  }
  const doubt = contents.find(({ state }) => state === 'failed');
  if (doubt) throw new Error(`it holds ${nameOf(doubt.entry)}: ${doubt.problem}`);
  if (!live.metadata.deletionTimestamp) await spoke.delete(kind, live, { ifUnchanged: true });
  const remains = live.metadata.deletionTimestamp ? live : await spoke.get(kind, live.metadata);
  parting.state = remains?.metadata.uid === live.metadata.uid ? 'deleting' : 'gone';
}

function isContainer(id: Identifier): boolean {
  return isKind(id, '', 'Namespace') || isKind(id, 'apiextensions.k8s.io', 'CustomResourceDefinition');
}

/** Whether deleting the one would take the other with it. What Kubernetes puts in every namespace does not count. */
function holds(container: Identifier, id: Identifier): boolean {
  if (isKind(container, 'apiextensions.k8s.io', 'CustomResourceDefinition')) {
    return container.name === `${id.resource}.${id.group}`;
  }
  if (!isKind(container, '', 'Namespace') || container.name !== id.namespace) return false;
  return !['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'].includes(`${id.kind}/${id.name}`);
}

function fail(parting: Parting, error: unknown): void {
  parting.state = 'failed';
  parting.problem = messageOf(error);
}
