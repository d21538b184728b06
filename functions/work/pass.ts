import { type Api, ApiError, type Context, type Kind, type KubeObject, messageOf, StartAgain } from 'zeroloop';
import { type AppliedWork, apiVersionOf, type Identifier, Work } from './kinds.ts';
import { Ledger } from './ledger.ts';
import { managerOf, policyOf } from './ownership.ts';
import { SpokeAsExecutor } from './settings.ts';

export const FIRST_RETRY_MS = 5000;
/** How often an object that keeps changing is read and written before it counts as a failure. */
export const MOST_TRIES = 4;

/** What the steps of one pass over one Work share. */
export interface Pass {
  work: Work;
  context: Context;
  /** For the manifests' objects. */
  spoke: Api;
  ledger: Ledger;
  manager: string;
  fence(): Promise<void>;
  /** Asks the spoke once in each pass. */
  discover(id: Identifier, options?: { anyVersion: boolean }): Promise<Kind | undefined>;
  /** Whether that share of the run's time is used up. */
  hasUsed(share: number): boolean;
}

class HubFailure extends Error {}

export async function beginPass(work: Work, stored: AppliedWork | undefined, context: Context): Promise<Pass> {
  const spoke = context.cluster(SpokeAsExecutor);
  const fenceWork = (): Promise<void> => fence(work, context);
  const kinds = new Map<string, Promise<Kind | undefined>>();
  return {
    work,
    context,
    spoke,
    ledger: await Ledger.open(work, stored, context, fenceWork),
    manager: managerOf(work.metadata),
    fence: fenceWork,
    discover(id, options): Promise<Kind | undefined> {
      const name = { apiVersion: apiVersionOf(id), kind: id.kind ?? '' };
      const question = JSON.stringify([name, options]);
      const answer = kinds.get(question) ?? spoke.discover(name, options);
      kinds.set(question, answer);
      return answer;
    },
    hasUsed: (share) =>
      context.deadline.getTime() - context.clock().getTime() < (1 - share) * context.settings.deadlineMs,
  };
}

/**
 * Starts the pass again unless the Work still asks for the same. It goes between reading an object and writing it:
 * a newer generation is then either seen here, or has changed the object and so voids the write.
 */
export async function fence(work: KubeObject, { api }: Context): Promise<void> {
  const current = await api.get(Work.unchecked, work.metadata).catch((error: unknown) => {
    throw new HubFailure(messageOf(error));
  });
  const { uid, generation } = work.metadata;
  const isSame = current?.metadata.uid === uid && current.metadata.generation === generation;
  if (!isSame || policyOf(current) !== policyOf(work)) throw new StartAgain();
}

/** The words for a failure of the spoke, which is reported on the Work. Rethrows what the runtime has to handle. */
export function spokeProblem(error: unknown): string {
  const isLostRace = error instanceof StartAgain || (error instanceof ApiError && error.isConflict);
  if (isLostRace || error instanceof HubFailure) throw error;
  return messageOf(error);
}
