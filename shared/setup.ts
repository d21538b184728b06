// What a function asks of its deployment beyond the common settings. All of it is checked when the process starts.
import type { $ZodType } from 'zod/v4/core';

/** A variable of one function, named `ZEROLOOP_<FUNCTION>_<WHAT>`. Read it with `context.setting`. */
export interface Setting<T = unknown> {
  variable: string;
  /** Is given the variable's text, or `undefined` if that is unset or empty. */
  schema: $ZodType<T>;
}

/** A further cluster. Reach it with `context.cluster`. */
export interface OtherCluster {
  /** Holds the path of its kubeconfig. Unset, it is the home cluster. */
  variable: string;
  /** The user to act as there, if the setting gives one. */
  impersonate?: Setting<string | undefined>;
}

/** What `checkSetup` may look at. */
export interface Setup {
  /** `ZEROLOOP_WATCH_NAMESPACES`. Unset means all. */
  namespaces: string[] | undefined;
  /** Whether that cluster has another address than the one that holds the objects. */
  isElsewhere(cluster: OtherCluster): boolean;
}
