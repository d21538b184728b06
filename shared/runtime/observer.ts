import type { Deployment, Trace, Verdict } from './run.ts';

/** W3C Trace Context, under the names that both HTTP and CloudEvents give it. */
export interface TraceContext {
  traceparent?: unknown;
  tracestate?: unknown;
}

export interface ObservedRun {
  /** The event's type. */
  trigger: string;
  eventId: string;
  /** The traces that it may continue: the event's own, then its request's. */
  parents: TraceContext[];
  /** How many events it answers. */
  events: number;
  trace: Trace;
}

/** All that the runtime knows of telemetry. There is none unless it is switched on. */
export interface Observer {
  /** The same deployment, with each call to a cluster recorded under the run that makes it. */
  instrument(deployment: Deployment): Deployment;
  run<T extends { verdict: Verdict }>(run: ObservedRun, work: () => Promise<T>): Promise<T>;
  /** For whatever the calling run hands on. */
  current(): Record<string, string>;
  /** Sends what is left. It never rejects, and waits only briefly. */
  stop(): Promise<void>;
}
