import { type Condition, withConditions } from 'zeroloop';
import { type Item, isSelfDeletingJob } from './items.ts';
import { type Identifier, keyOf, type Work } from './kinds.ts';

/** What became of one manifest. */
export interface Result {
  id: Identifier;
  problem?: string | undefined;
  /** Unset when the spoke did not say. */
  exists?: boolean | undefined;
  /** The spoke object's. */
  generation?: number | undefined;
  isWritten?: boolean;
  /** It had to be repaired again at once. */
  isContested?: boolean;
}

/** By the item's index. */
export type Results = Map<number, Result>;

export interface Entry {
  identifier: Identifier;
  conditions?: Condition[] | undefined;
}

export interface Status {
  conditions: Condition[];
  manifestConditions: Entry[];
}

type Truth = 'True' | 'False' | 'Unknown';
type Wording = Record<Truth, [reason: string, message: string]>;

const MANIFEST_APPLIED: Wording = {
  True: ['AppliedManifestComplete', 'Apply manifest complete'],
  False: ['AppliedManifestFailed', 'Failed to apply manifest'],
  Unknown: ['AppliedManifestPending', 'Waiting for the next run'],
};
const MANIFEST_AVAILABLE: Wording = {
  True: ['ResourceAvailable', 'The object exists'],
  False: ['ResourceNotAvailable', 'The object does not exist'],
  Unknown: ['FetchingResourceFailed', 'The object was not read'],
};
const WORK_APPLIED: Wording = {
  True: ['AppliedWorkComplete', 'Apply work complete'],
  False: ['AppliedWorkFailed', 'Failed to apply work'],
  Unknown: ['AppliedWorkPending', 'Some manifests are waiting for the next run'],
};
const WORK_AVAILABLE: Wording = {
  True: ['ResourcesAvailable', 'All objects exist'],
  False: ['ResourcesNotAvailable', 'Some objects do not exist'],
  Unknown: ['ResourcesStatusUnknown', 'Some objects were not read'],
};

export function statusOf(work: Work, items: Item[], results: Results, now: Date): Status {
  const current = currentEntries(work);
  const byKey = new Map(work.status?.manifestConditions?.toReversed().map((old) => [matchKey(old.identifier), old]));
  const manifestConditions = items.map(({ index, id, manifest }): Entry => {
    const result = results.get(index);
    const standing = current.get(index);
    // Reporting each repair would wake the function for the next, as fast as the other party undoes them.
    if (standing && (!result || result.isContested)) return standing;
    // This entry is the only record that the Job has run, so a failure to look must not erase it.
    const ran = isSelfDeletingJob(id, manifest) && wasAppliedUnwatched(work, id) && byKey.get(matchKey(id));
    if (ran && (!result || (result.problem !== undefined && !result.exists))) return ran;
    const identifier = result?.id ?? id;
    const old = standing ?? byKey.get(matchKey(identifier));
    return { identifier, conditions: withConditions(old?.conditions, conditionsOf(result, standing), now) };
  });
  const overall = (type: string, wording: Wording): Condition => {
    const all = manifestConditions.map((entry) => conditionIn(entry, type)?.status ?? 'Unknown');
    const status = all.includes('False') ? 'False' : all.includes('Unknown') ? 'Unknown' : 'True';
    return worded(type, status, wording, work.metadata.generation);
  };
  const wanted = [overall('Applied', WORK_APPLIED), overall('Available', WORK_AVAILABLE)];
  return { conditions: withConditions(work.status?.conditions, wanted, now), manifestConditions };
}

/** The Work's `Applied` condition, if it is about this generation. */
export function workApplied(work: Work): Condition | undefined {
  const applied = conditionIn(work.status, 'Applied');
  return applied?.observedGeneration === work.metadata.generation ? applied : undefined;
}

/** What earlier passes have said of this generation's manifests, by the item's index. */
export function currentEntries(work: Work): Map<number, Entry> {
  // The Go controller writes no `Available`, and its word does not mean that an object has been taken over.
  const isOurs = workApplied(work) && conditionIn(work.status, 'Available');
  return new Map(isOurs ? work.status?.manifestConditions?.entries() : []);
}

export function isPending(entry: Entry | undefined): boolean {
  return conditionIn(entry, 'Applied')?.status === 'Unknown';
}

/** Whether the status says that the object was applied, though we never saw it: the Go controller did it. */
export function wasAppliedUnwatched(work: Work, id: Identifier): boolean {
  const entry = work.status?.manifestConditions?.find(({ identifier }) => keyOf(identifier) === keyOf(id));
  return conditionIn(entry, 'Applied')?.status === 'True' && conditionIn(entry, 'Available')?.status !== 'True';
}

export function conditionIn(holder: Pick<Entry, 'conditions'> | undefined, type: string): Condition | undefined {
  return holder?.conditions?.find((condition) => condition.type === type);
}

function conditionsOf(result: Result | undefined, standing: Entry | undefined): Condition[] {
  const existence = result?.exists === undefined ? 'Unknown' : result.exists ? 'True' : 'False';
  const available = worded('Available', existence, MANIFEST_AVAILABLE, result?.generation);
  if (result?.problem === undefined) {
    return [worded('Applied', result ? 'True' : 'Unknown', MANIFEST_APPLIED, result?.generation), available];
  }
  const failed = worded('Applied', 'False', MANIFEST_APPLIED, undefined);
  const message = `${failed.message}: ${result.problem}`;
  const earlier = conditionIn(standing, 'Applied')?.message ?? '';
  return [{ ...failed, message: gistOf(earlier) === gistOf(message) ? earlier : message }, available];
}

/**
 * Servers and webhooks put times, addresses and request ids in their refusals, and list causes in any order.
 * Storing each variant would wake the function again, without end.
 */
function gistOf(message: string): string {
  const words = message.split(/[^\w-]+/).filter((word) => !/\d/.test(word));
  return [...new Set(words)].sort().join(' ');
}

function worded(type: string, status: Truth, wording: Wording, observedGeneration: number | undefined): Condition {
  const [reason, message] = wording[status];
  return { type, status, reason, message, observedGeneration };
}

function matchKey(id: Identifier): string {
  return id.name ? keyOf(id) : String(id.ordinal);
}
