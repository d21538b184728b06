import type { Api } from '../../../shared/api/api.ts';
import type { KindNames, KubeObject, ObjectKey } from '../../../shared/api/kind.ts';
import type { Manifests } from '../../cluster/requests.ts';
import type { FunctionSource } from '../../functions.ts';

/** What a scenario acts on. All that it writes is removed after each run. */
export interface FaultWorld {
  /** The administrator's. */
  api: Api;
  /** The function's clock. Each run starts at 2081-01-15T12:00:00Z, and time stands still unless it is skipped. */
  now(): Date;
  /** Moves the clock. Alarms that fall due ring at the next delivery. */
  skip(ms: number): void;
  /** Delivers events until there are none. */
  settle(): Promise<void>;
}

/** The cluster just after a write. */
interface Moment {
  /** Knows what the run has written, and no fixture. */
  get(kind: KindNames, key: ObjectKey): KubeObject | undefined;
  /** By the function's clock, since the change. */
  elapsedMs: number;
  /** Nothing more will happen. */
  isOver: boolean;
}

export interface FaultScenario {
  name: string;
  source: FunctionSource;
  /** Applied once and left there, such as namespaces. The function must not write them. */
  fixtures?: Manifests;
  /** Runs undisturbed. */
  before?(world: FaultWorld): Promise<unknown>;
  /** What the function does about this is disturbed. */
  change(world: FaultWorld): Promise<unknown>;
  /** A further change, which a second instance sees through while the first is stalled. */
  newer(world: FaultWorld): Promise<unknown>;
  /** What must never be so, by its description. Each is asked after every write from the change on, and at the end. */
  forbidden?: Record<string, (moment: Moment) => unknown>;
  /** Fields that may rightly differ, and why. Each is the end of a path: `status.startTime`, or `labels.try-*`. */
  setAside?: Record<string, string>;
}

export interface FaultOptions {
  /** Decides the sample, the order of shuffled events, and where the API server restarts. Default: 1. */
  seed?: number;
  /** Given every point's name, such as `remedy/create/500/GET clusters/east #2`. */
  only?(point: string): boolean;
  /** Run only this many points of each scenario, spread over the kinds of fault. */
  sample?: number;
  /** How many points run at once, each on an API server of its own. Default: 1. */
  lanes?: number;
  onResult?(result: FaultResult): void;
}

export interface FaultResult {
  point: string;
  /** Empty if it passed. */
  problems: string[];
  /** For one that failed: every event and call, in order. */
  trace: string[];
}
