import type { Write } from '../api/client.ts';
import { InvalidObject, messageOf } from '../api/errors.ts';
import { keyText, type ObjectKey, type ObjectRef, refTo } from '../api/kind.ts';
import type { Targets, Watch } from '../function.ts';
import { timestamp } from '../time/timestamp.ts';
import type { ReceivedEvent } from './cloud-event.ts';
import { fanOut, type Outlet } from './fan-out.ts';
import { intentOf } from './intent.ts';
import type { Log } from './log.ts';
import type { ObservedRun, Observer, TraceContext } from './observer.ts';
import { type PassResult, runPass } from './pass.ts';
import { RunQueue } from './queue.ts';
import { type Deployment, type Run, type Trace, untilRaceIsWon, type Verdict, withDeadline } from './run.ts';
import { createSink } from './sink.ts';
import { type Cursor, sweepStep } from './sweep.ts';

/** The JSON answer. It never holds an object's contents. */
export interface Result extends Verdict {
  function: string;
  object: ObjectRef | null;
  writes: Write[];
}

type Cause = Pick<ObservedRun, 'trigger' | 'eventId' | 'parents'>;

interface Ending extends PassResult {
  /** Where a watch led, when that is a run of its own. */
  leadsTo?: ObjectKey | 'sweep';
}

type Finished = Ending & Trace;

/** Our clock and the sender's differ, so a ring this close to its time is taken to be on time by the sender's. */
const EARLY_RING_MS = 60_000;

/** Turns events into runs, each queued behind the last one for its object, and logged once. */
export class Handler {
  readonly #deployment: Deployment;
  readonly #log: Log;
  readonly #observer: Observer | undefined;
  readonly #sink: Outlet['sink'];
  readonly #queue = new RunQueue<Finished>();

  constructor(deployment: Deployment, log: Log, observer?: Observer) {
    this.#deployment = observer?.instrument(deployment) ?? deployment;
    this.#observer = observer;
    this.#log = log;
    const { config } = deployment;
    this.#sink = config.sink ? createSink(config.sink, config, observer) : undefined;
  }

  /** Rejects with `BadEvent` if the sender must mend the event, and with anything else if it should try again. */
  async handle(event: ReceivedEvent, request: TraceContext = {}): Promise<Result> {
    const { verdict, object = null, writes, delegatedWrites } = await this.#route(event, request);
    return { function: this.#deployment.config.instance, object, ...verdict, writes: [...writes, ...delegatedWrites] };
  }

  async #route(event: ReceivedEvent, request: TraceContext): Promise<Finished> {
    const { definition, config } = this.#deployment;
    const intent = intentOf(definition, config.instance, event);
    const { type, id, traceparent, tracestate } = event.attributes;
    const named = { trigger: type.slice(0, 200), eventId: id.slice(0, 200) };
    const cause = { ...named, parents: [{ traceparent, tracestate }, request] };
    switch (intent.action) {
      case 'ignore':
        return this.#logged(cause, undefined, 1, async () => ({
          verdict: { outcome: 'ignored', reason: intent.reason },
        }));
      case 'sweep':
        return this.#sweep(cause, intent.cursor);
      case 'trace': {
        const traced = await this.#trace(cause, intent.object, intent.watch);
        if (!traced.leadsTo) return traced;
        const followed = await (traced.leadsTo === 'sweep'
          ? this.#sweep(cause, { part: 0 })
          : this.#reconcile(cause, refTo(definition.for, traced.leadsTo)));
        return { ...followed, writes: [...traced.writes, ...followed.writes] };
      }
      case 'reconcile': {
        const finished = await this.#reconcile(cause, intent.object);
        const alarm = intent.isRing ? finished.pendingAlarm : undefined;
        // A ring that names another time was for an earlier aim, which some pass has dealt with.
        if (
          alarm &&
          alarm.inMs < EARLY_RING_MS &&
          (event.attributes.wakeat ?? timestamp(alarm.at)) === timestamp(alarm.at)
        ) {
          const reason = `the alarm is not due for another ${Math.ceil(alarm.inMs / 1000)}s by this clock`;
          this.#log('warn', { message: 'asked for an early ring to be repeated', ...named, reason });
          throw new Error(reason);
        }
        return finished;
      }
    }
  }

  #reconcile(cause: Cause, object: ObjectRef): Promise<Finished> {
    return this.#queued(cause, object, (trace) => withDeadline(this.#deployment, trace, (run) => runPass(run, object)));
  }

  #sweep(cause: Cause, start: Cursor): Promise<Finished> {
    return this.#queued(cause, start, async (trace) => ({
      verdict: await fanOut(this.#deployment, this.#outlet(cause, trace), start, (cursor) =>
        withDeadline(this.#deployment, trace, (run) => sweepStep(run, cursor)),
      ),
    }));
  }

  #trace(cause: Cause, changed: ObjectRef, watch: Watch): Promise<Finished> {
    return this.#queued(cause, changed, async (trace): Promise<Ending> => {
      const targets = await withDeadline(this.#deployment, trace, (run) => targetsOf(run, changed, watch));
      if (targets instanceof InvalidObject)
        return { verdict: { outcome: 'stalled', reason: `InvalidSpec: ${targets.message}` } };
      const kind = this.#deployment.definition.for.kind;
      if (!targets)
        return { verdict: { outcome: trace.writes.length > 0 ? 'done' : 'ignored', reason: `it leads to no ${kind}` } };
      if (!Array.isArray(targets)) return { verdict: { outcome: 'done' }, leadsTo: targets };
      // In a sweep's order, so that a sweep can take over whatever there is no time for.
      const keys = [...new Map(targets.map((key) => [keyText(key), key]))].sort(([a], [b]) => (a < b ? -1 : 1));
      const step = { keys: keys.map(([, key]) => key), next: undefined };
      return { verdict: await fanOut(this.#deployment, this.#outlet(cause, trace), { part: 0 }, async () => step) };
    });
  }

  #outlet(cause: Cause, trace: Trace): Outlet {
    const within = { ...cause, parents: [this.#observer?.current() ?? {}] };
    return {
      sink: this.#sink,
      reconcile: async (object) => trace.delegatedWrites.push(...(await this.#reconcile(within, object)).writes),
    };
  }

  #queued(cause: Cause, subject: ObjectRef | Cursor, work: (trace: Trace) => Promise<Ending>): Promise<Finished> {
    const object = 'name' in subject ? subject : undefined;
    return this.#queue.run(JSON.stringify(subject), (events) => this.#logged(cause, object, events, work));
  }

  async #logged(
    { parents, ...cause }: Cause,
    object: ObjectRef | undefined,
    events: number,
    work: (trace: Trace) => Promise<Ending>,
  ): Promise<Finished> {
    // The first use of `performance` would load a dozen modules.
    const started = process.uptime();
    const trace: Trace = { object, writes: [], delegatedWrites: [], warnings: new Set() };
    const log = (verdict: Verdict | { outcome: 'failed'; reason: string }): void => {
      const isTroubled = verdict.outcome === 'stalled' || trace.warnings.size > 0;
      this.#log(verdict.outcome === 'failed' ? 'error' : isTroubled ? 'warn' : 'info', {
        object,
        ...cause,
        events: events > 1 ? events : undefined,
        ...verdict,
        writes: trace.writes,
        warnings: trace.warnings.size > 0 ? [...trace.warnings] : undefined,
        durationMs: Math.round((process.uptime() - started) * 1000),
      });
    };
    try {
      const ending = await (this.#observer?.run({ ...cause, parents, events, trace }, () => work(trace)) ??
        work(trace));
      // A watch that only points at another run leaves the telling to that run.
      if (!ending.leadsTo || trace.writes.length > 0 || trace.warnings.size > 0) log(ending.verdict);
      return { ...ending, ...trace };
    } catch (error) {
      log({ outcome: 'failed', reason: messageOf(error) });
      throw error;
    }
  }
}

async function targetsOf(run: Run, changed: ObjectRef, watch: Watch): Promise<Targets | InvalidObject> {
  const key = { name: changed.name, namespace: changed.namespace };
  try {
    return await untilRaceIsWon(async () => {
      const object = await run.api.get(watch.kind, key);
      return watch.targets({ key, object }, run.context(), run.definition.for);
    });
  } catch (error) {
    if (!(error instanceof InvalidObject)) throw error;
    await run.context().events.warning(error.object, 'InvalidSpec', error.message);
    return error;
  }
}
