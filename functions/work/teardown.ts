import { type Context, done, type KubeObject, type ObjectKey, type Outcome, wakeAt } from 'zeroloop';
import { itemsOf } from './items.ts';
import { AppliedWork, nameOf, type Work } from './kinds.ts';
import { isLedgerOf, ledgerName } from './ledger.ts';
import { delayIn, letGo, reportFailure } from './let-go.ts';
import { isOrphan, policyOf } from './ownership.ts';
import { beginPass, FIRST_RETRY_MS, type Pass, spokeProblem } from './pass.ts';
import { Spoke } from './settings.ts';

export async function tearDown(work: KubeObject, context: Context): Promise<Outcome> {
  try {
    const stored = await ownLedger(work.metadata, context);
    return stored ? await emptyLedger(await beginPass(work as Work, stored, context)) : done();
  } catch (error) {
    const problem = spokeProblem(error);
    await context.events.warning(work, 'RemovalFailed', problem);
    return wakeAt(context.retryAt(new Date(work.metadata.deletionTimestamp ?? ''), FIRST_RETRY_MS), problem);
  }
}

async function emptyLedger(pass: Pass): Promise<Outcome> {
  const { work, ledger, context } = pass;
  const orphans = itemsOf(work).filter(({ manifest }) => isOrphan(policyOf(manifest)));
  const partings = await letGo(pass, ledger.entries, { entries: [], orphans });
  const delay = delayIn(partings);
  const isCutShort = partings.some(({ state }) => state === 'unreached');
  if (delay || isCutShort) {
    // Should a slow pass create one of these again, the garbage collector removes it with the AppliedWork.
    for (const { entry, state } of partings) if (state === 'gone') ledger.forget(entry);
    await ledger.save();
    await reportFailure(pass, partings);
    if (isCutShort && partings.some(({ state }) => state === 'gone'))
      return wakeAt(context.now, 'more is to be removed');
    return wakeAt(context.retryAt(ledger.since, FIRST_RETRY_MS), delay ?? 'more is to be removed');
  }

  // A slow pass may be about to adopt someone else's object. With the AppliedWork gone, that would be garbage.
  const exposed = partings.find(
    ({ state, entry, found }) => state === 'left' && found?.live.metadata.uid !== entry.uid,
  );
  if (exposed && context.now < ledger.quietAt) {
    return wakeAt(ledger.quietAt, `an earlier run may still write to ${nameOf(exposed.entry)}`);
  }
  await ledger.delete();
  return done();
}

/** A hub that is the wrong one, or was restored, looks just like a finalizer forced off. It must not wipe a spoke. */
export async function clearAbandoned(key: ObjectKey, context: Context): Promise<void> {
  const stored = await ownLedger(key, context);
  if (!stored || stored.metadata.deletionTimestamp) return;
  if (stored.status?.appliedResources?.length) {
    context.warn(`AppliedWork ${stored.metadata.name} has no Work; it and its objects stay until someone deletes it`);
  } else {
    await context.cluster(Spoke).delete(AppliedWork, stored, { ifUnchanged: true });
  }
}

/** The Works that the spoke has a ledger for. */
export async function worksOnRecord(context: Context): Promise<ObjectKey[]> {
  const keys: ObjectKey[] = [];
  for await (const stored of context.cluster(Spoke).each(AppliedWork)) {
    const key = { name: stored.spec?.workName ?? '', namespace: stored.spec?.workNamespace };
    if (stored.metadata.name === ledgerName(key)) keys.push(key);
  }
  return keys;
}

async function ownLedger(key: ObjectKey, context: Context): Promise<AppliedWork | undefined> {
  const stored = await context.cluster(Spoke).get(AppliedWork, { name: ledgerName(key) });
  return stored && isLedgerOf(stored, key) ? stored : undefined;
}
