import {
  type Api,
  ApiError,
  type Context,
  createChild,
  done,
  isChildOf,
  type Outcome,
  StartAgain,
  stalled,
  timestamp,
  trimChildren,
  wakeAt,
} from 'zeroloop';
import { CLOCK_SLACK_MS, type Decision, decide, type Wake } from './decide.ts';
import { isFinished, isRevenant, newEngine, surplusOf } from './engines.ts';
import { ChaosEngine, ChaosSchedule, type Engine, type Note, type Schedule } from './kinds.ts';
import { dateOf, difference, observe } from './ledger.ts';
import { termsOf } from './terms.ts';

const CREATE_RETRY_MS = 60_000;

interface Pass {
  /** As last read or written. */
  schedule: Schedule;
  engines: Engine[];
  /** Set once a create has been refused. */
  retry?: Wake;
}

export async function reconcile(schedule: Schedule, context: Context): Promise<Outcome> {
  const { now, settings, events } = context;
  const pass: Pass = { schedule, engines: await enginesOf(schedule, context) };
  const terms = await termsOf(schedule, settings.timezone);

  // Each step changes what the next one finds: an engine has been created, refused or stopped.
  let decision: Decision;
  do {
    const { status, news } = observe(pass.schedule, pass.engines, now);
    const { deadlineMs } = settings;
    decision = decide({ schedule: pass.schedule, status, terms, now, deadlineMs, wasRefused: Boolean(pass.retry) });
    // Before the save, after which no pass would find a dropped slot again.
    if (decision.warning) await events.warning(schedule, decision.warning.reason, decision.warning.message);
    await save(pass, context, decision, news);
  } while (await act(pass, context, decision));

  if (decision.problem) return stalled(decision.problem.message, decision.problem.reason);
  if (decision.wakes && schedule.spec?.schedule?.repeat?.properties?.random) {
    await events.warning(schedule, 'UnsupportedField', 'spec.schedule.repeat.properties.random: has no effect');
  }
  const trims = await trim(pass, context, 'problem' in terms ? undefined : terms.historyLimit);
  const wakes = [...(decision.wakes ?? []), ...(pass.retry ? [pass.retry] : []), ...trims];
  const [first] = wakes.sort((a, b) => a.at.getTime() - b.at.getTime());
  return first ? wakeAt(first.at, first.reason) : done(pass.schedule.status?.schedule?.status);
}

async function enginesOf(schedule: Schedule, { api, settings, warn }: Context): Promise<Engine[]> {
  const { namespace, uid } = schedule.metadata;
  const status = schedule.status ?? {};
  const found = await api.list(ChaosEngine, { namespace, labels: { chaosUID: uid } });
  for (const { name } of status.active ?? []) {
    const isListed = found.some(({ metadata }) => metadata.name === name);
    const unlabelled = isListed ? undefined : await api.get(ChaosEngine, { namespace, name });
    if (unlabelled) found.push(unlabelled);
  }

  const ours = found.filter((engine) => isChildOf(schedule, engine));
  const revenant = ours.find((engine) => isRevenant(engine, status, settings.deadlineMs));
  if (revenant && !revenant.metadata.deletionTimestamp) {
    warn(`deleting ChaosEngine ${revenant.metadata.name}, which a slow pass created again after its deletion`);
    await api.delete(ChaosEngine, revenant);
    // A finalizer may hold it, and then it counts as active.
    throw new StartAgain();
  }
  return ours;
}

/** One guarded patch, if anything differs. Only its winner gets to record the news. */
async function save(pass: Pass, context: Context, decision: Decision, observed: Note[]): Promise<void> {
  const { api, events, now, clock } = context;
  const before = pass.schedule.status;
  pass.schedule = await api.patch(ChaosSchedule, pass.schedule, {
    ...(decision.state && { spec: { scheduleState: decision.state } }),
    status: difference(before, decision.status),
  });

  // The pause after a withdrawal must count from when it took effect: until then, others could take up the claim.
  const withdrawal = decision.status.zeroloop?.withdrawnClaim?.time;
  const isNew = withdrawal && withdrawal !== before?.zeroloop?.withdrawnClaim?.time;
  if (isNew && clock().getTime() - now.getTime() > CLOCK_SLACK_MS / 2) {
    const status = { zeroloop: { withdrawnClaim: { time: timestamp(clock()) } } };
    pass.schedule = await api.patch(ChaosSchedule, pass.schedule, { status });
  }
  for (const { reason, message } of decision.news ? [...observed, decision.news] : observed) {
    await events.normal(pass.schedule, reason, message);
  }
}

/** Returns whether there is anything new to decide on. */
async function act(pass: Pass, context: Context, { create, stopActive }: Decision): Promise<boolean> {
  if (!create) return stopActive ? stopEngines(pass, context.api) : false;
  const { refusal } = await createChild(context, {
    parentKind: ChaosSchedule,
    parent: pass.schedule,
    kind: ChaosEngine,
    child: newEngine(pass.schedule, create.name),
    isStillDue: () => create.isStillDue(context.clock()),
    async confirm(_schedule, engine): Promise<Schedule> {
      pass.engines.push(engine);
      const { status, news } = observe(pass.schedule, pass.engines, context.now);
      await save(pass, context, { status }, news);
      return pass.schedule;
    },
  });
  if (refusal !== undefined) {
    const reason = `cannot create ChaosEngine ${create.name}: ${refusal}`;
    await context.events.warning(pass.schedule, 'FailedCreate', reason);
    const { zeroloop, lastScheduleTime } = pass.schedule.status ?? {};
    const since = dateOf(zeroloop?.claimTime ?? lastScheduleTime) ?? context.now;
    pass.retry = { at: context.retryAt(since, CREATE_RETRY_MS), reason };
  }
  return true;
}

async function stopEngines({ engines }: Pass, api: Api): Promise<boolean> {
  const running = engines.filter((engine) => !isFinished(engine) && engine.spec?.engineState !== 'stop');
  for (const engine of running) {
    engines[engines.indexOf(engine)] = await api.patch(ChaosEngine, engine, { spec: { engineState: 'stop' } });
  }
  // One that had not started is finished at once. For the others, the operator's answer wakes us.
  return running.length > 0 && engines.every(isFinished);
}

async function trim({ schedule, engines }: Pass, context: Context, limit: number | undefined): Promise<Wake[]> {
  const wakes: Wake[] = [];
  for (const engine of limit === undefined ? [] : surplusOf(schedule, engines, limit)) {
    try {
      const { retryAt } = await trimChildren(context, ChaosEngine, [engine]);
      if (retryAt) wakes.push({ at: retryAt, reason: 'an old engine is to be trimmed' });
    } catch (error) {
      // An engine that a policy protects must cost neither the others' trimming nor the next run's alarm.
      if (!(error instanceof ApiError) || error.isTransient || error.isConflict) throw error;
      context.warn(`cannot delete ChaosEngine ${engine.metadata.name}: ${error.message}`);
    }
  }
  return wakes;
}
