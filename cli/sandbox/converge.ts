import { setTimeout as sleep } from 'node:timers/promises';
import { isSameKind, keyText, type ObjectRef } from '../../shared/api/kind.ts';
import { post } from '../../shared/source/deliver.ts';
import type { Dispatcher } from './dispatcher.ts';
import { objectText } from './log.ts';
import { reconcileMessage } from './messages.ts';
import { type Notice, type Run, runsIn } from './notice.ts';

/** An example object, and the function that reconciles it. */
export interface Subject {
  function: string;
  object: ObjectRef;
}

const CONVERGED = ['done', 'waiting', 'gone'];
/** An alarm further off than this is not waited for. */
const SOON_MS = 60_000;
/** Something may fall due just as the further pass runs, but not each time. */
const FURTHER_PASSES = 3;
/** One failure is forgiven, since a Trigger retries it. */
const FAILURES_IN_A_ROW = 4;

/**
 * Resolves once every subject has converged, an alarm has rung if one is due soon, and every function is at zero.
 * Otherwise it rejects, by `timeoutMs` at the latest, naming what is amiss. `notices` grows as the dispatcher runs.
 */
export async function confirmConverged(
  dispatcher: Dispatcher,
  subjects: Subject[],
  notices: Notice[],
  { timeoutMs, signal }: { timeoutMs: number; signal: AbortSignal },
): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  const runsOf = (subject: Subject): Run[] => runsIn(notices).filter((run) => isRunOf(run, subject));

  async function until(whatIsMissing: () => Promise<string | undefined> | string | undefined): Promise<void> {
    for (let missing = await whatIsMissing(); missing; missing = await whatIsMissing()) {
      for (const subject of subjects) {
        const failures = runsOf(subject)
          .slice(-FAILURES_IN_A_ROW)
          .filter(({ outcome }) => outcome === 'failed');
        if (failures.length === FAILURES_IN_A_ROW) throw new Error(complaint(subject, failures.at(-1)));
      }
      if (Date.now() > deadline) throw new Error(`after ${timeoutMs / 1000} s, ${missing}`);
      await sleep(100, undefined, { signal });
    }
  }

  async function quiet(): Promise<string | undefined> {
    const unseen = subjects.find((subject) => runsOf(subject).length === 0);
    if (unseen) return `${objectText(unseen.object)} has had no pass`;
    return dispatcher.settled({ timeoutMs: 3000 }).then(
      () => undefined,
      (error: Error) => error.message,
    );
  }

  function checkLastPasses(): void {
    const complaints = subjects.flatMap((subject) => {
      const last = runsOf(subject).at(-1);
      return CONVERGED.includes(last?.outcome ?? '') ? [] : complaint(subject, last);
    });
    if (complaints.length > 0) throw new Error(complaints.join('\n'));
  }

  async function checkFurtherPass(subject: Subject): Promise<void> {
    for (let pass = 1; ; pass++) {
      const url = dispatcher.urlOf(subject.function);
      const { status, body } = await post(
        url,
        reconcileMessage(subject.object, { accept: 'application/json' }),
        timeoutMs,
        signal,
      );
      const run: Run | undefined = status === 200 ? JSON.parse(body) : undefined;
      if (run?.writes.length === 0) return;
      if (pass === FURTHER_PASSES) {
        const writes = run?.writes.map((write) => `${write.verb} ${objectText(write)}`).join(', ');
        throw new Error(`${objectText(subject.object)} ${run ? `writes on every pass: ${writes}` : `failed: ${body}`}`);
      }
      await until(quiet);
    }
  }

  await until(quiet);
  checkLastPasses();
  const soon = Date.now() + SOON_MS;
  const isDueSoon = (subject: Subject): boolean => Date.parse(runsOf(subject).at(-1)?.wakeAt ?? '') < soon;
  await until(() => (hasAlarmRung(notices) || !subjects.some(isDueSoon) ? undefined : 'no alarm has rung'));
  await until(quiet);
  for (const subject of subjects) await checkFurtherPass(subject);
  await until(quiet);
  checkLastPasses();
  await until(() => (dispatcher.awake().length > 0 ? `still awake: ${dispatcher.awake().join(', ')}` : undefined));
  checkLastPasses();
}

/** A sweep's ring names no object, and a ring that woke nobody does not count. */
export function hasAlarmRung(notices: Notice[]): boolean {
  const rings = new Set(notices.flatMap((notice) => (notice.type === 'rang' ? notice.eventId : [])));
  return runsIn(notices).some(({ eventId, object, outcome }) => rings.has(eventId) && object && outcome !== 'failed');
}

function isRunOf({ function: name, object }: Run, subject: Subject): boolean {
  if (name !== subject.function || !object) return false;
  return isSameKind(object, subject.object) && keyText(object) === keyText(subject.object);
}

function complaint({ object }: Subject, run: Run | undefined): string {
  const state = run?.outcome === 'failed' ? 'keeps failing' : `is ${run?.outcome}`;
  return `${objectText(object)} ${state}${run?.reason ? `: ${run.reason}` : ''}`;
}
