import { createApi } from '../../../shared/api/client.ts';
import { httpCluster } from '../../../shared/api/cluster.ts';
import { messageOf } from '../../../shared/api/errors.ts';
import type { KubeObject } from '../../../shared/api/kind.ts';
import type { HttpAnswer, HttpCall } from '../../../shared/connection/connection.ts';
import { Courier, dueTime } from './courier.ts';
import { type Fault, numbered } from './points.ts';
import { identityOf, Records } from './records.ts';
import { type Rig, refusal } from './rig.ts';
import type { FaultScenario, FaultWorld } from './scenario.ts';

const START = Date.parse('2081-01-15T12:00:00Z');
/** Passes before the sweep, and again after it: enough for every wait of one deadline. */
const STRETCH_MS = 240_000;
const REFUSALS = { 409: 'Conflict', 429: 'TooManyRequests', 500: 'InternalError' };

export interface Plan {
  fault?: Fault;
  /** For the undisturbed runs that a stall is compared with: when the newer change is made. */
  newer?: { at: number; isSettledFirst: boolean };
  isPaged?: boolean;
}

/** What a run did and left. */
export interface Ending {
  calls: string[];
  events: string[];
  /** What the function created and deleted, alarms apart. */
  created: string[];
  deleted: string[];
  /** Absent if the sweep came early, to make up for a dropped event. */
  beforeSweep?: KubeObject[] | undefined;
  objects: KubeObject[];
  births: Records['births'];
  /** Where its alarms ring, which differs between lanes. */
  sink: string;
  /** By the function's clock. */
  stalledAt?: number;
  problems: string[];
  trace: string[];
}

/** One run of a scenario, from an empty cluster to an empty cluster. */
export async function runTrial(rig: Rig, scenario: FaultScenario, plan: Plan): Promise<Ending> {
  const { fault, newer, isPaged = fault?.kind === 'expire-continue' } = plan;
  const { connection } = rig.cluster;
  let now = START;
  const records = new Records(connection, () => new Date(now));
  const { births } = records;
  const ending: Ending = {
    calls: [],
    events: [],
    created: [],
    deleted: [],
    objects: [],
    births,
    sink: rig.sink.url,
    problems: [],
    trace: [],
  };
  const courier = new Courier(rig, ending.trace);
  let isArmed = false;
  let hasStruck = false;
  let instance: 0 | 1 = 0;
  let armedAt = now;

  function noteForbidden(isOver: boolean): void {
    const moment = { get: records.get.bind(records), elapsedMs: now - armedAt, isOver };
    for (const [what, isSo] of Object.entries(scenario.forbidden ?? {})) {
      const problem = `forbidden: ${what}`;
      if (ending.problems.includes(problem) || !isSo(moment)) continue;
      ending.problems.push(problem);
      ending.trace.push(problem);
    }
  }

  records.onChange = (type, object, isByFunction) => {
    courier.announce(type, object);
    if (isArmed) noteForbidden(false);
    if (!isArmed || !isByFunction || dueTime(object)) return;
    if (type === 'add') ending.created.push(identityOf(object));
    if (type === 'delete') ending.deleted.push(identityOf(object));
  };
  const send = (call: HttpCall): Promise<HttpAnswer> =>
    records.inTurn(async () => records.note(call, await connection.send(call), false));
  const world: FaultWorld = {
    api: createApi({ cluster: httpCluster({ ...connection, send }) }),
    now: () => new Date(now),
    skip(ms): void {
      now += ms;
      rig.setClock(new Date(now));
      for (const alarm of records.objects.values()) if (Number(dueTime(alarm)) <= now) courier.ring(alarm);
    },
    settle: () => courier.drain(instance),
  };

  async function land(call: HttpCall, name: string): Promise<HttpAnswer> {
    const path = isPaged ? call.path.replace(/\blimit=\d+/, 'limit=1') : call.path;
    const answer = await records.note(call, await rig.forward({ ...call, path }), true);
    ending.trace.push(`  ${name}: ${answer.status}`);
    return answer;
  }

  async function strike({ kind }: Fault, call: HttpCall, name: string): Promise<HttpAnswer | undefined> {
    hasStruck = true;
    ending.trace.push(`FAULT ${kind} ${name}`);
    if (kind === '409' || kind === '429' || kind === '500') return refusal(Number(kind), REFUSALS[kind]);
    if (kind === 'expire-continue') return refusal(410, 'Expired');
    if (kind === 'die') return void (await rig.kill(0));
    if (kind === 'rotate-token') await rig.rotateToken();
    if (kind === 'stall') {
      ending.stalledAt = now;
      // If the sweep has begun, all before it was undisturbed.
      ending.beforeSweep = undefined;
      instance = 1;
      courier.sendAgain();
      await scenario.newer(world);
      await world.settle();
      instance = 0;
      ending.trace.push('the stalled call goes on');
    }
    return records.inTurn(async () => {
      const answer = await land(call, name);
      if (kind === 'restart') await rig.cluster.restartApiServer();
      return kind === 'restart' || kind === 'lose-answer' ? undefined : answer;
    });
  }

  let striking: Promise<unknown> | undefined;
  rig.intercept = (call) => {
    const name = isArmed ? numbered(ending.calls, nameOf(call)) : nameOf(call);
    if (fault?.at !== name) return records.inTurn(() => land(call, name));
    const answer = strike(fault, call, name);
    striking = answer.catch((error: unknown) => ending.problems.push(messageOf(error)));
    return answer;
  };

  let isNewerMade = false;
  async function settle(): Promise<void> {
    if (newer && !isNewerMade && now >= newer.at) {
      isNewerMade = true;
      if (newer.isSettledFirst) await world.settle();
      await scenario.newer(world);
    }
    await world.settle();
  }

  /** Lets time pass from alarm to alarm. One that stays spent rings every minute, as a PingSource does. */
  async function passTime(until: number): Promise<void> {
    do {
      const times = [...records.objects.values()].flatMap((object) => dueTime(object)?.getTime() ?? []);
      world.skip(Math.min(Math.max(until, now), ...times.map((time) => (time > now ? time : now + 60_000))) - now);
      await settle();
    } while (now < until);
  }

  async function sweep(): Promise<void> {
    ending.events = [...courier.names];
    courier.sweep();
    await world.settle();
  }

  try {
    world.skip(0);
    await scenario.before?.(world);
    if (fault?.isCold) await rig.kill(0);
    ending.trace.length = courier.names.length = 0;
    isArmed = true;
    armedAt = now;
    courier.fault = fault;
    await scenario.change(world);
    const changedAt = now;
    await settle();
    // Sooner than otherwise, as names and schedules depend on when an object is first seen.
    const isSweptEarly = fault?.kind === 'drop' && courier.hasStruck;
    if (isSweptEarly) await sweep();
    await passTime(changedAt + STRETCH_MS);
    if (fault?.kind !== 'drop') ending.beforeSweep = [...records.objects.values()];
    if (!isSweptEarly) await sweep();
    await passTime(changedAt + 2 * STRETCH_MS);
    noteForbidden(true);
    if (fault && !hasStruck && !courier.hasStruck) ending.problems.push('unrepeatable: the point was never reached');
  } catch (error) {
    ending.problems.push(messageOf(error));
  }
  await striking;
  rig.intercept = async () => undefined;
  rig.sink.events.length = 0;
  ending.objects = [...records.objects.values()];
  await records.inTurn(() => records.clear());
  return ending;
}

/** Leaves out the group, the namespace, and the hash that ends the name of an alarm or an Event. */
function nameOf({ method, path }: HttpCall): string {
  const [target = '', query = ''] = path.split('?');
  const short = target
    .replace(/^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?/, '')
    .replace(/[-.][0-9a-f]{16}$/, '');
  return `${method} ${short}${['dryRun', 'continue'].map((key) => (query.includes(`${key}=`) ? `?${key}` : '')).join('')}`;
}
