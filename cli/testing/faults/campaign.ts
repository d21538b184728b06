import { startCluster } from '../cluster.ts';
import { judge } from './judge.ts';
import { type Fault, faultsOf, sampleOf } from './points.ts';
import { type Rig, startRig } from './rig.ts';
import type { FaultOptions, FaultResult, FaultScenario } from './scenario.ts';
import { type Ending, type Plan, runTrial } from './trial.ts';

interface Lane {
  run(scenario: FaultScenario, plan: Plan, options?: { isCold: boolean }): Promise<Ending>;
  stop(): Promise<void>;
}

interface Job {
  point: string;
  scenario: FaultScenario;
  fault: Fault;
  /** The undisturbed runs that this one is compared with. Any that is missing is made in the lane. */
  referencesFor(ending: Ending, lane: Lane): Promise<Ending[]>;
}

/**
 * Runs each scenario undisturbed, and then once for every fault point. Rejects if an undisturbed run fails, or does
 * not end the same way twice.
 */
export async function runFaults(scenarios: FaultScenario[], options: FaultOptions = {}): Promise<FaultResult[]> {
  const results: FaultResult[] = [];
  const waiting = [...scenarios];
  const jobs: Job[] = [];
  const surveys: Promise<unknown>[] = [];
  let hasFailed = false;

  async function work(lane: Lane): Promise<void> {
    while (!hasFailed) {
      const job = jobs.shift();
      const scenario = job ? undefined : waiting.shift();
      if (job) {
        const ending = await lane.run(job.scenario, { fault: job.fault });
        const problems = judge(ending, await job.referencesFor(ending, lane), Object.keys(job.scenario.setAside ?? {}));
        const result = { point: job.point, problems, trace: problems.length > 0 ? ending.trace : [] };
        results.push(result);
        options.onResult?.(result);
      } else if (scenario) {
        const survey = jobsOf(lane, scenario, options).then((found) => jobs.push(...found));
        surveys.push(survey);
        await survey;
      } else {
        await Promise.allSettled(surveys);
        if (jobs.length === 0) return;
      }
    }
  }

  const lanes = Array.from({ length: options.lanes ?? 1 }, async () => {
    let lane: Lane | undefined;
    try {
      lane = await startLane(scenarios);
      await work(lane);
    } catch (error) {
      hasFailed = true;
      throw error;
    } finally {
      await lane?.stop();
    }
  });
  for (const lane of await Promise.allSettled(lanes)) if (lane.status === 'rejected') throw lane.reason;
  return results;
}

async function jobsOf(lane: Lane, scenario: FaultScenario, options: FaultOptions): Promise<Job[]> {
  const { seed = 1, only = () => true, sample } = options;
  const title = `${scenario.source.definition.name}/${scenario.name}`;
  const pointOf = ({ kind, at }: Fault): string => `${title}/${kind}/${at}`;
  async function undisturbed(on: Lane, plan: Plan, like?: Ending, isCold = false): Promise<Ending> {
    const ending = await on.run(scenario, plan, { isCold });
    const problems = like ? judge(ending, [like], Object.keys(scenario.setAside ?? {})) : ending.problems;
    if (problems.length > 0) throw new Error(`${title} fails without any fault:\n${problems.join('\n')}`);
    return ending;
  }

  const cold = await undisturbed(lane, {}, undefined, true);
  const warm = await undisturbed(lane, {}, cold);
  const paged = await undisturbed(lane, { isPaged: true }, cold);
  const survey = { coldCalls: cold.calls, warmCalls: warm.calls, pagedCalls: paged.calls, events: warm.events };
  const chosen = faultsOf(survey, seed).filter((fault) => only(pointOf(fault)));
  const faults = sample === undefined ? chosen : sampleOf(chosen, sample, `${seed} ${title}`);
  // Whether a stalled pass counts as before the newer change or after it, nobody can say.
  const bothOrders = async (at: number, on: Lane): Promise<Ending[]> => [
    await undisturbed(on, { newer: { at, isSettledFirst: true } }),
    await undisturbed(on, { newer: { at, isSettledFirst: false } }),
  ];
  const byTime = new Map<number, Promise<Ending[]>>();
  async function referencesFor({ stalledAt }: Ending, on: Lane): Promise<Ending[]> {
    if (stalledAt === undefined) return [warm];
    const references = byTime.get(stalledAt) ?? bothOrders(stalledAt, on);
    byTime.set(stalledAt, references);
    return references;
  }
  return faults.map((fault) => ({ point: pointOf(fault), scenario, fault, referencesFor }));
}

/** An API server that runs one point at a time, so that each has the whole cluster to itself. */
async function startLane(scenarios: FaultScenario[]): Promise<Lane> {
  const functions = [...new Map(scenarios.map(({ source }) => [source.entry, source])).values()];
  const cluster = await startCluster({ functions });
  const applied = new Set<unknown>();
  let rig: Rig | undefined;
  return {
    async run(scenario, plan, { isCold } = { isCold: false }): Promise<Ending> {
      const { source, fixtures } = scenario;
      if (fixtures && !applied.has(fixtures)) await cluster.apply(fixtures);
      applied.add(fixtures);
      if (rig?.source.entry !== source.entry) {
        await rig?.stop();
        rig = undefined;
        rig = await startRig(cluster, source);
      }
      if (isCold) await rig.kill(0);
      return runTrial(rig, scenario, plan);
    },
    async stop(): Promise<void> {
      await rig?.stop();
      await cluster.stop();
    },
  };
}
