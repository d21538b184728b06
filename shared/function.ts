import type { Api } from './api/api.ts';
import type { Kind, KindNames, KubeObject, ObjectKey } from './api/kind.ts';
import type { Outcome } from './outcome.ts';
import type { OtherCluster, Setting, Setup } from './setup.ts';

/** All that a function may touch. It lasts for one pass. */
export interface Context {
  /** The cluster that holds the function's objects. */
  api: Api;
  /** The time just after the object was read. Decide everything against it. */
  now: Date;
  /** The time at this moment, for a last look before a step that must not be late. */
  clock(): Date;
  /** After this, every API call fails. */
  deadline: Date;
  settings: Settings;
  /** The value of one of the function's own `settings`. */
  setting<T>(setting: Setting<T>): T;
  /** One of the function's `clusters`. */
  cluster(cluster: OtherCluster): Api;
  /** A cluster that is known only at run time. Throws at once if `access` is malformed. */
  connect(access: ClusterAccess): Api;
  events: EventRecorder;
  /** When to try again for a problem that began at `since`: after its age, between `firstDelayMs` and the sweep period. */
  retryAt(since: Date, firstDelayMs: number): Date;
  /** Adds a warning to the run's log line. */
  warn(message: string): void;
}

/** Where a cluster is, and who we are to it: a token, or a certificate with its key. Certificates and keys are PEM. */
export interface ClusterAccess {
  server: string;
  /** Default: the authorities that Node trusts. */
  ca?: string | undefined;
  /** Do not verify the server. */
  insecure?: boolean | undefined;
  proxyUrl?: string | undefined;
  token?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
}

export interface Settings {
  /** `ZEROLOOP_TIMEZONE`, a valid IANA name. */
  timezone: string;
  /** `ZEROLOOP_DEADLINE`: no pass, in any instance, writes later than this after its start. */
  deadlineMs: number;
  /** `ZEROLOOP_WATCH_NAMESPACES`, for what a watch or a sweep writes by itself. Unset means all. */
  namespaces?: string[] | undefined;
}

/** Kubernetes Events. */
export interface EventRecorder {
  /** Something was done. Call it after winning the write that did it. */
  normal(object: KubeObject, reason: string, message: string): Promise<void>;
  /** A standing problem. Call it on every pass: the same object, reason and message make one Event. */
  warning(object: KubeObject, reason: string, message: string): Promise<void>;
}

/** A watched object that an event named, freshly read. */
export interface Changed<T extends KubeObject = KubeObject> {
  key: ObjectKey;
  /** Absent when it has been deleted. */
  object: T | undefined;
}

/** One key is reconciled in the same request, a list is fanned out, and `'sweep'` starts a sweep. */
export type Targets = ObjectKey | ObjectKey[] | 'sweep' | undefined;

export interface Watch {
  kind: Kind;
  /** Asks the event source only for objects that have this label. */
  withLabel?: string | undefined;
  /** `parent` is the function's own kind. */
  targets(changed: Changed, context: Context, parent: Kind): Promise<Targets> | Targets;
}

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

export interface Permission {
  kind: KindNames;
  subresource?: string;
  verbs: Verb[];
  /** Where the right is needed: one of the function's `clusters`. Default: the cluster that holds its objects. */
  in?: OtherCluster;
  /** Confines the right to one namespace of the cluster that holds the objects: this one, or a setting's. */
  namespace?: string | Setting<string>;
  /** The cluster need not serve this kind, so `zeroloop doctor` does not ask for it. */
  optional?: boolean;
}

/** The controller whose place a function takes. Only `zeroloop doctor` reads this, to tell whether it is still at work. */
export interface Predecessor {
  name: string;
  /** What to do about it, as one sentence. */
  mend: string;
  /** The images of its Deployment, without registry, path or tag. */
  images?: string[];
  /** For a program that holds several controllers: whether this command line runs it. */
  runsWith?(commandLine: string[]): boolean;
  /** The name of its leader's Lease. */
  lease?: RegExp;
  /** Fields, such as `status.conditions`, that no third party writes, nor another controller of its program. */
  writes?: string[];
  /** Whether it keeps off this object, so that it may go on running. */
  spares?(object: KubeObject): boolean;
}

/** A further finalizer that `cleanUp` removes, and that `zeroloop uninstall` must therefore not leave behind. */
export interface ServedFinalizer {
  name: string;
  /** The things, made for an object, that carry it. Default: the object itself does. */
  on?: { kind: Kind; labels(object: KubeObject): Record<string, string> };
}

/** Typed as a method, so that functions of different kinds fit in one list. */
type Test<T> = { test(object: T): boolean }['test'];

export interface FunctionDefinition<T extends KubeObject = KubeObject> {
  /** Names the bundle, the Service and the ServiceAccount. */
  name: string;
  /** The kind that is reconciled. An object that fails its schema is stalled, and `reconcile` never sees it. */
  for: Kind<T>;
  /** Other kinds, and how each leads to our objects. */
  watches?: Watch[];
  /** Rights beyond those that the runtime needs for this declaration (see `permissionsOf`). */
  permissions?: Permission[];
  /** Says that it writes kinds which its users choose, and where. Those rights come from a role of their own. */
  workloads?: {
    in?: OtherCluster;
    /** It lists them too. That right never covers Secrets. */
    lists?: boolean;
  };
  settings?: Setting[];
  clusters?: OtherCluster[];
  /** Its objects may be in a cluster without Knative, so its manifests include a relay. */
  relayable?: boolean;
  /** Says what is wrong with the settings taken together, naming the variables, to stop the process at start. */
  checkSetup?(setup: Setup): string | undefined;
  /** The component named in Events. Default: `name`. */
  reportsAs?: string;
  predecessor?: Predecessor;
  /** Gives a reason to leave an object wholly alone: it gets no finalizer, and its deletion is not finished. */
  ignores?(metadata: KubeObject['metadata']): string | undefined;
  /** Called for an object that exists, is in scope, and is neither paused nor being deleted. */
  reconcile(object: T, context: Context): Promise<Outcome>;
  /** Added before the first `reconcile`, and removed once `cleanUp` returns `done()`. */
  finalizer?: {
    name: string;
    /** May run more than once. The object is unchecked, so that a malformed one can still be deleted. */
    cleanUp(object: KubeObject, context: Context): Promise<Outcome>;
    alsoServes?: ServedFinalizer[];
  };
  /** Called when the object does not exist. It may never have. */
  gone?(key: ObjectKey, context: Context): Promise<void>;
  sweep?: {
    /** Returns a test that spares a sweep the objects which certainly need no pass. */
    needsPass?(context: Context): Promise<Test<T>>;
    /** Runs once in each sweep. Of the keys it returns, those that have no object get a pass too. */
    leftovers?(context: Context): Promise<ObjectKey[]>;
  };
}

/**
 * One declaration drives the handler, the Trigger, the source's resource list, RBAC and the sandbox.
 *
 * @example
 * export default defineFunction({
 *   name: 'backup',
 *   for: Backup,
 *   watches: [owned(Job)],
 *   async reconcile(backup, { api, now }) { return done(); },
 * });
 */
export function defineFunction<T extends KubeObject>(definition: FunctionDefinition<T>): FunctionDefinition<T> {
  if (!/^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/.test(definition.name)) {
    throw new Error(`function name "${definition.name}" must be at most 40 lower-case letters, digits and hyphens`);
  }
  return definition;
}
