import type { KindName, ResourceName } from './discovery.ts';
import type { Kind, KubeObject, NewObject, ObjectKey } from './kind.ts';

export interface ListOptions {
  /** Default: all namespaces. */
  namespace?: string | undefined;
  /** Labels that must have these values; `true` asks only that the label exists. */
  labels?: Record<string, string | true>;
}

export interface WriteOptions {
  /** Who owns the written fields in `managedFields`. Default: `zeroloop`. */
  fieldManager?: string;
  /** The server checks the write and answers as if it were done, but stores nothing. */
  dryRun?: boolean;
}

export interface ApplyOptions extends WriteOptions {
  /** Take fields from other managers rather than conflict with them. */
  force?: boolean;
}

export interface DeleteOptions {
  /** Also require that the object has not changed since it was read. */
  ifUnchanged?: boolean;
  /** Default: `Background`. */
  propagation?: 'Background' | 'Foreground' | 'Orphan';
}

export interface ServerVersion {
  major: string;
  /** Some vendors append a `+`. */
  minor: string;
  gitVersion: string;
  platform: string;
}

/**
 * One cluster, for the length of one run. Every read is fresh, and no call is made after the run's deadline.
 *
 * Left uncaught, a conflict starts the pass again from its read, an object that fails its kind's schema stalls it,
 * and any other error answers 503.
 */
export interface Api {
  /** `undefined` only when the server says that this very object is absent. A kind it does not serve is an error. */
  get<T extends KubeObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined>;
  /** Every page. */
  list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions): Promise<T[]>;
  /** As `list`, holding one page in memory at a time. */
  each<T extends KubeObject>(kind: Kind<T>, options?: ListOptions): AsyncIterable<T>;
  create<T extends KubeObject>(kind: Kind<T>, object: NewObject, options?: WriteOptions): Promise<T>;
  /**
   * A JSON merge patch (`null` removes, `undefined` leaves alone) that holds only if `read` is still current.
   * Nothing is sent when it would change nothing. Returns the version to base the next write on.
   */
  patch<T extends KubeObject>(kind: Kind<T>, read: T, changes: object, options?: WriteOptions): Promise<T>;
  /** As `patch`, for the fields of `status`, through the status subresource. */
  patchStatus<T extends KubeObject>(kind: Kind<T>, read: T, status: object): Promise<T>;
  /** Deletes that very object, never a successor of the same name. One that is already gone is no error. */
  delete(kind: Kind, read: KubeObject, options?: DeleteOptions): Promise<void>;
  /**
   * Server-side apply. It is guarded by the `uid` and `resourceVersion` in the object's metadata, if any, and counts
   * as a write unless that version comes back.
   */
  apply<T extends KubeObject>(kind: Kind<T>, object: NewObject, options?: ApplyOptions): Promise<T>;
  /**
   * Looks a kind up on the server. `undefined` only if the server says that it serves none such; with `anyVersion`,
   * in no version of the group.
   */
  discover(name: KindName, options?: { anyVersion?: boolean }): Promise<Kind | undefined>;
  /** As `discover`, by a name such as `deployments` or `deployment`. Without a group it may ask every group in turn. */
  discoverResource(name: ResourceName): Promise<Kind | undefined>;
  /** What the server says at `/version`. */
  version(): Promise<ServerVersion>;
}
