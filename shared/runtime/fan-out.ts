import { messageOf } from '../api/errors.ts';
import { keyText, type ObjectKey, type ObjectRef, refTo } from '../api/kind.ts';
import { RECONCILE, SWEEP } from './event-types.ts';
import type { Deployment, Verdict } from './run.ts';
import type { Sink } from './sink.ts';
import type { Cursor, SweepStep } from './sweep.ts';

export interface Outlet {
  /** Without one, each object is reconciled here, one at a time, and nothing can be handed over. */
  sink: Sink | undefined;
  reconcile(object: ObjectRef): Promise<unknown>;
}

/** Gives each object of each step a pass of its own. When half the deadline is used, hands the rest to a new event. */
export async function fanOut(
  { definition, config }: Deployment,
  { sink, reconcile }: Outlet,
  start: Cursor,
  step: (cursor: Cursor) => Promise<SweepStep>,
): Promise<Verdict> {
  const handOverAt = performance.now() + config.deadlineMs / 2;
  const failures: string[] = [];
  let count = 0;

  async function deliver(key: ObjectKey): Promise<void> {
    const object = refTo(definition.for, key);
    count++;
    if (sink) return sink(RECONCILE, object);
    // One failing object must not starve those that sort after it.
    await reconcile(object).catch((error) => failures.push(`${keyText(key)}: ${messageOf(error)}`));
  }

  async function handedOver(resume: Cursor): Promise<boolean> {
    if (!sink || performance.now() < handOverAt) return false;
    await sink(SWEEP, { resume });
    return true;
  }

  const partly = (): Verdict => ({ outcome: 'fanned-out', count, reason: 'a follow-up sweep takes the rest' });
  for (let cursor: Cursor | undefined = start; cursor; ) {
    const { keys, next }: SweepStep = await step(cursor);
    for (const key of keys) {
      await deliver(key);
      if (key !== keys.at(-1) && (await handedOver({ ...cursor, after: keyText(key) }))) return partly();
    }
    if (next && (await handedOver(next))) return partly();
    cursor = next;
  }
  if (failures.length > 0)
    throw new Error(`${failures.length} of ${count} objects failed, the first being ${failures[0]}`);
  return { outcome: 'fanned-out', count, reason: `${count} ${count === 1 ? 'object' : 'objects'}` };
}
