import { ApiError, eachAtOnce, messageOf } from 'zeroloop';
import { clusterOf, describeRef } from '../clusters/refs.ts';
import { callHeir } from '../dependants.ts';
import { holdsAny, isFoundation } from './claims.ts';
import { letGo, type Parting, pin, type Step, survivorsIn } from './fate.ts';
import { type Found, find, type Scene } from './finding.ts';
import { fence } from './ownership.ts';
import type { Entry } from './tracker.ts';

const MOST_ROUNDS = 3;

/** For each component, all whose objects must be gone before its own. There is no cycle. */
export type Dependents = Map<string | undefined, Set<string | undefined>>;

interface Removal extends Parting {
  /** Why each that is not yet gone is not. */
  remaining: Map<Entry, string>;
  /** Those that may yet stay or go. */
  undecided: Set<Entry>;
}

/**
 * Deletes or releases those of the objects that are still ours, without harm to those that are `staying`, to those that
 * a policy keeps, or to another Application's. Says of each that is not yet gone why.
 */
export async function removeObjects(
  scene: Scene,
  entries: Entry[],
  staying: Entry[],
  dependents: Dependents = new Map(),
): Promise<Map<Entry, string>> {
  const spared = entries.filter(({ skipGC }) => skipGC);
  const removal: Removal = { ...scene, staying, spared, remaining: new Map(), undecided: new Set(), survivors: [] };
  const { remaining, undecided } = removal;
  const mustWait = (entry: Entry, other: Entry): boolean =>
    dependents.get(entry.component)?.has(other.component) || (undecided.has(other) && holdsAny(entry, [other]));
  // A component has more dependents than any of its dependents has. Foundations go last, once it is known what they hold.
  const rankOf = (entry: Entry): number =>
    (dependents.get(entry.component)?.size ?? 0) + (isFoundation(entry) ? dependents.size + 1 : 0);

  for (const rank of [...new Set(entries.map(rankOf))].sort((a, b) => a - b)) {
    const wave = entries.filter((entry) => rankOf(entry) === rank);
    const unfinished = [...remaining];
    for (const entry of wave) {
      const reasons = unfinished.filter(([other]) => mustWait(entry, other)).map(([, reason]) => reason);
      const [reason] = reasons.sort();
      if (reason) putOff(removal, entry, reason);
    }
    const ready = wave.filter((entry) => !remaining.has(entry));
    await inRounds(removal, ready, (found) => letGo(removal, found));
  }
  const shelters = staying.filter((entry) => survivorsIn(removal, entry).length > 0);
  await inRounds(removal, shelters, (found) => pin(removal, found));
  return remaining;
}

/** Each round reads, and so also confirms what the round before it did. */
async function inRounds(
  removal: Removal,
  entries: Entry[],
  decide: (found: Found) => Promise<Step | undefined>,
): Promise<void> {
  const { app, context, clusters, remaining } = removal;
  const fail = (entry: Entry, error: unknown): void =>
    putOff(removal, entry, `cannot delete ${describeRef(entry)}: ${messageOf(error)}`);

  let open = entries;
  for (let round = 1; open.length > 0; round++) {
    const due: Step[] = [];
    await eachAtOnce(open, async (entry) => {
      try {
        const found = await find(removal, entry);
        const step = found && (await decide(found));
        if (!step) return;
        const waiting = `waiting for ${describeRef(entry)} to be deleted`;
        if (step.live.metadata.deletionTimestamp) remaining.set(entry, waiting);
        else if (round > MOST_ROUNDS) putOff(removal, entry, waiting);
        else due.push(step);
      } catch (error) {
        fail(entry, error);
      }
    });
    if (due.length > 0) await fence(context.api, app);
    const heirs = new Map<string, Record<string, string>>();
    await eachAtOnce(due, async ({ entry, kind, live, patch, heir }) => {
      try {
        const api = await clusters.api(clusterOf(entry));
        clusters.forget(entry);
        await (patch ? api.patch(kind, live, patch) : api.delete(kind, live, { ifUnchanged: true }));
        if (heir) heirs.set(JSON.stringify(heir), heir);
      } catch (error) {
        if (!(error instanceof ApiError) || !error.isConflict) fail(entry, error);
      }
    });
    await eachAtOnce([...heirs.values()], (heir) => callHeir(app, heir, context));
    open = due.map(({ entry }) => entry).filter((entry) => !remaining.has(entry));
  }
}

function putOff({ remaining, undecided }: Removal, entry: Entry, reason: string): void {
  remaining.set(entry, reason);
  undecided.add(entry);
}
