import { type Context, done, type Outcome, wakeAt } from 'zeroloop';
import { deliver } from './deliver.ts';
import { type Item, itemsOf, mayName } from './items.ts';
import { AppliedWork, DELETION_POLICY, type LedgerEntry, Work } from './kinds.ts';
import { isLedgerOf, ledgerName } from './ledger.ts';
import { delayIn, letGo, reportFailure } from './let-go.ts';
import { policyOf } from './ownership.ts';
import { beginPass, FIRST_RETRY_MS, fence, type Pass, spokeProblem } from './pass.ts';
import { Spoke } from './settings.ts';
import { conditionIn, currentEntries, isPending, type Results, statusOf } from './status.ts';

const OUT_OF_TIME = 'the Work is too large for one run';

interface WakeUp {
  at: Date;
  reason: string;
}

export async function reconcile(work: Work, context: Context): Promise<Outcome> {
  const { api, now } = context;
  const items = itemsOf(work);
  const results: Results = new Map();
  const wakeUps: WakeUp[] = [];
  let pass: Pass | undefined;
  let problem: string | undefined;
  let mayHaveWritten = true;
  try {
    pass = await beginPass(work, await readLedger(work, context), context);
    await deliver(pass, items, results);
    const earlier = currentEntries(work);
    const unreached = items.filter(({ index }) => !results.has(index));
    if (unreached.some(({ index }) => !earlier.has(index) || isPending(earlier.get(index)))) {
      wakeUps.push({ at: results.size > 0 ? now : context.retryAt(pass.ledger.since, 0), reason: OUT_OF_TIME });
    } else {
      if (unreached.length > 0) context.warn(`${OUT_OF_TIME}, so only a part was checked for drift`);
      const { length: recorded } = pass.ledger.entries;
      wakeUps.push(...(await prune(pass, items, results)));
      mayHaveWritten = !isAllInPlace(items, results, recorded);
    }
  } catch (error) {
    problem = spokeProblem(error);
    const earlier = currentEntries(work);
    for (const { index, id } of items.filter(({ index }) => !results.has(index))) {
      results.set(index, { id: earlier.get(index)?.identifier ?? id, problem });
    }
  }

  const status = statusOf(work, items, results, now);
  // An empty list would be written once over an absent one.
  const manifestConditions = items.length > 0 ? status.manifestConditions : null;
  await api.patchStatus(Work, work, { ...status, manifestConditions });
  // An older generation's write may have landed where the newer had nothing to change.
  if (mayHaveWritten) await fence(work, context);
  await warnOfPolicy(work, context);

  const applied = conditionIn(status, 'Applied');
  const failed = status.manifestConditions.find((entry) => conditionIn(entry, 'Applied')?.status === 'False');
  const reason = problem ?? (failed && `the manifest with ordinal ${failed.identifier.ordinal} failed`);
  if (reason) {
    const since = Math.max(pass?.ledger.since.getTime() ?? 0, Date.parse(applied?.lastTransitionTime ?? '') || 0);
    wakeUps.push({ at: context.retryAt(new Date(since), FIRST_RETRY_MS), reason });
  }
  const [first] = wakeUps.sort((a, b) => a.at.getTime() - b.at.getTime());
  return first ? wakeAt(first.at, first.reason) : done();
}

/** Every manifest's object was found as it should be, and the ledger held no other to let go of. */
function isAllInPlace(items: Item[], results: Results, recorded: number): boolean {
  return (
    items.length > 0 && recorded === items.length && items.every(({ index }) => results.get(index)?.isWritten === false)
  );
}

async function readLedger(work: Work, context: Context): Promise<AppliedWork | undefined> {
  const name = ledgerName(work.metadata);
  const stored = await context.cluster(Spoke).get(AppliedWork, { name });
  if (stored && !isLedgerOf(stored, work.metadata)) throw new Error(`AppliedWork ${name} belongs to another Work`);
  if (stored?.metadata.deletionTimestamp) throw new Error(`AppliedWork ${name} is being deleted`);
  return stored;
}

/** Lets go of what no manifest names any more. */
async function prune(pass: Pass, items: Item[], results: Results): Promise<WakeUp[]> {
  const { ledger, context } = pass;
  // A manifest that failed may be the same object under another group, and its uid is not there to tell.
  const isWanted = (entry: LedgerEntry): boolean =>
    items.some((item) => {
      if (!mayName(item, entry)) return false;
      const result = results.get(item.index);
      return item.id.group === entry.group || !result || result.problem !== undefined;
    });
  const wanted = new Set(ledger.entries.filter(isWanted));
  const dropped = ledger.entries.filter((entry) => !wanted.has(entry));
  const partings = await letGo(pass, dropped, { entries: [...wanted], orphans: [] });

  const wakeUps: WakeUp[] = [];
  for (const { entry, state } of partings) {
    if (state === 'unreached') wakeUps.push({ at: context.retryAt(ledger.since, 0), reason: OUT_OF_TIME });
    if (state === 'unreached' || state === 'failed') continue;
    ledger.record(entry, undefined);
    if (state === 'deleting') continue;
    // Until then, a slow pass for an earlier generation may still create the object.
    if (context.now >= ledger.quietAt) ledger.forget(entry);
    else wakeUps.push({ at: ledger.quietAt, reason: 'a removed object is due for a last look' });
  }
  await ledger.save();
  await reportFailure(pass, partings);
  const reason = delayIn(partings);
  return reason ? [...wakeUps, { at: context.retryAt(ledger.since, FIRST_RETRY_MS), reason }] : wakeUps;
}

async function warnOfPolicy(work: Work, { events }: Context): Promise<void> {
  const policy = policyOf(work);
  if (!policy || policy === 'Delete' || policy === 'Orphan') return;
  await events.warning(work, 'InvalidSpec', `${DELETION_POLICY}: is neither Delete nor Orphan, and counts as Orphan`);
}
