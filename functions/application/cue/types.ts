import type { ApplicationError } from '../model.ts';

/** One template with its data. */
export interface Item {
  /** Starts each of its errors, such as `component "web"`. */
  label: string;
  template: string;
  /** Data, never code. Default: `{}`. */
  parameter?: unknown;
  /** Data too. Only the parts that the template can read reach cue. */
  context: Record<string, unknown>;
}

export type Path = (string | number)[];

/** The `// +name=value` comments on one value. */
export interface Directives {
  patchKey?: string;
  patchStrategy?: string;
  /** By field name or list position; only where there is a directive further down. */
  below: Map<string | number, Directives>;
}

/** Concrete JSON. What the template does not define is `undefined`. */
export interface Evaluated {
  output?: unknown;
  outputs?: unknown;
  patch?: unknown;
  patchOutputs?: unknown;
  /** Of the template as a whole: those of `patch` are at `below.get('patch')`. */
  directives: Directives;
}

/** Asks what the template's value at `path`, such as `['patch', 'spec', 'replicas']`, gives when unified with `value`. */
export interface Probe {
  item: Item;
  path: Path;
  value: unknown;
}

/** An item, and what to take from it. */
export interface Query extends Item {
  /** Given the name of the template's struct, a CUE expression. `zl_json` is `encoding/json`. */
  select(template: string): string;
}

export interface Answer {
  value: unknown;
  directives: Directives;
}

/**
 * Each call is a batch: one spawn if all goes well, and none if it is empty. Answers are in the order asked. A call
 * rejects only when the fault is not the user's.
 */
export interface Cue {
  /** A template's `errs`, if it has any, are its error. */
  evaluate(items: Item[]): Promise<(Evaluated | ApplicationError)[]>;
  /** `undefined` where the two do not unify. Also rejects, with an `ApplicationError`, if a limit stops one. */
  probe(probes: Probe[]): Promise<({ value: unknown } | undefined)[]>;
  query(queries: Query[]): Promise<(Answer | ApplicationError)[]>;
}
