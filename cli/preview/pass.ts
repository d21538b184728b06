import type { Write } from '../../shared/api/client.ts';
import { messageOf } from '../../shared/api/errors.ts';
import { isSameJson } from '../../shared/api/json.ts';
import { isSameKind, type KubeObject, type ObjectRef } from '../../shared/api/kind.ts';
import { Event } from '../../shared/protocols/events.ts';
import { ALARM_OF, PingSource } from '../../shared/runtime/alarm-format.ts';
import { runPass } from '../../shared/runtime/pass.ts';
import { type Run, type Trace, type Verdict, withDeadline } from '../../shared/runtime/run.ts';
import { merged } from './merge.ts';
import type { Preview } from './preview.ts';
import type { Secrets } from './secrets.ts';
import type { Change } from './store.ts';

/** The net effect on one object, safe to show. */
export interface PlannedChange extends ObjectRef {
  action: 'create' | 'update' | 'delete';
  cluster: string;
  /** Set for the runtime's own records, which do not count as changes. */
  bookkeeping?: 'alarm' | 'event';
  estimated: boolean;
  before: object | undefined;
  after: object | undefined;
}

/** What one pass would do, safe to show. */
export interface PlannedPass {
  function: string;
  /** A watch and the end of a sweep are listed only if they write or fail. */
  trigger: 'reconcile' | 'watch' | 'sweep';
  /** Absent for a sweep. */
  object: ObjectRef | undefined;
  outcome: Verdict['outcome'] | 'failed';
  reason: string | undefined;
  wakeAt: string | undefined;
  /** As in the answer of a real run. */
  writes: Write[];
  changes: PlannedChange[];
  refusals: string[];
  warnings: string[];
}

const SERVER_FIELDS = {
  metadata: { uid: null, resourceVersion: null, generation: null, creationTimestamp: null, managedFields: null },
};

export function planPass(preview: Preview, object: ObjectRef): Promise<PlannedPass> {
  return planRun(preview, { trigger: 'reconcile', object }, async (run) => (await runPass(run, object)).verdict);
}

export async function planRun(
  preview: Preview,
  subject: Pick<PlannedPass, 'trigger' | 'object'>,
  work: (run: Run) => Promise<Verdict>,
): Promise<PlannedPass> {
  const { deployment } = preview;
  const trace: Trace = { writes: [], delegatedWrites: [], warnings: new Set() };
  const { outcome, reason, wakeAt } = await withDeadline(deployment, trace, work).catch((error: unknown) => ({
    outcome: 'failed' as const,
    reason: messageOf(error),
    wakeAt: undefined,
  }));
  const { changes, refusals, secrets } = preview.take();
  return {
    function: deployment.config.instance,
    ...subject,
    outcome,
    reason: secrets.mask(reason),
    wakeAt,
    writes: trace.writes,
    changes: plannedChanges(changes, secrets),
    refusals: secrets.mask(refusals),
    warnings: secrets.mask([...trace.warnings]),
  };
}

export function plannedChanges(changes: Change[], secrets: Secrets): PlannedChange[] {
  secrets.learn(changes);
  return changes.flatMap(({ cluster, before, after, isEstimate }): PlannedChange[] => {
    const object = after ?? before;
    const [old, next] = [before && merged(before, SERVER_FIELDS), after && merged(after, SERVER_FIELDS)];
    const action = actionOf(before, after);
    if (!object || (action === 'update' && isSameJson(old, next))) return [];
    const { apiVersion, kind, metadata } = object;
    const bookkeeping = bookkeepingOf(object);
    return [
      {
        ...{ action, cluster, apiVersion, kind, namespace: metadata.namespace, name: metadata.name },
        ...(bookkeeping && { bookkeeping }),
        estimated: isEstimate,
        before: secrets.mask(old),
        after: secrets.mask(next),
      },
    ];
  });
}

/** The object needs someone's attention. */
export function isTroubled({ outcome, refusals }: PlannedPass): boolean {
  return outcome === 'stalled' || outcome === 'failed' || refusals.length > 0;
}

export function realChanges({ changes }: PlannedPass): PlannedChange[] {
  return changes.filter(({ bookkeeping }) => !bookkeeping);
}

function actionOf(before: KubeObject | undefined, after: KubeObject | undefined): PlannedChange['action'] {
  if (!before) return 'create';
  return !after || (after.metadata.deletionTimestamp && !before.metadata.deletionTimestamp) ? 'delete' : 'update';
}

function bookkeepingOf(object: KubeObject): PlannedChange['bookkeeping'] {
  if (isSameKind(object, Event)) return 'event';
  return isSameKind(object, PingSource) && object.metadata.labels?.[ALARM_OF] ? 'alarm' : undefined;
}
