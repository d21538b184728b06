// What a pass has got to, and how an error that ends it there is reported.
import { type Context, type Outcome, stalled, wakeAt } from 'zeroloop';
import { describe } from './errors.ts';
import type { App } from './kinds.ts';
import { ApplicationError, type Definitions } from './model.ts';
import { Refusal } from './parse.ts';
import { Unavailable } from './references/reading.ts';
import { conditionOf, type PassStage, saveStatus, sinceOf, stoppedAt } from './status.ts';

const FIRST_RETRY_MS = 5000;
/** What has been missing for this long is more likely misspelt than on its way, and is worth no alarm. */
const LEFT_TO_SWEEPS_MS = 30 * 60_000;
const PHASES: Record<PassStage, string> = {
  Parsed: 'rendering',
  Revision: 'rendering',
  Policy: 'generatingPolicy',
  Render: 'rendering',
  Workflow: 'runningWorkflow',
};

export interface Pass {
  /** As last written. */
  app: App;
  /** Where an error is reported. */
  stage: PassStage;
  /** Those in force, once that is known. */
  definitions?: Definitions | undefined;
  context: Context;
}

export async function reportError({ app, stage, context }: Pass, error: unknown): Promise<Outcome> {
  const reason = error instanceof Refusal ? 'Unsupported' : undefined;
  const conditions = stoppedAt(stage, describe(error), reason);
  const saved = await saveStatus(app, { status: PHASES[stage], conditions }, context);
  const message = conditionOf(saved, stage)?.message ?? '';
  // Parsing reads only the spec and the definitions, and a change to either wakes us.
  if (stage === 'Parsed' && error instanceof ApplicationError) return stalled(message, reason ?? 'FailedParse');
  const since = sinceOf(saved, stage, context.now);
  if (error instanceof Unavailable && +context.now - +since > LEFT_TO_SWEEPS_MS) return stalled(message, 'FailedParse');
  await context.events.warning(app, 'FailedApply', message);
  return wakeAt(context.retryAt(since, FIRST_RETRY_MS), message);
}
