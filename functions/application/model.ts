// What the stages hand to each other.
import type { Api, KubeObject } from 'zeroloop';
import type { Component } from './kinds.ts';

/** The control plane. Stored entries may also call it `""`. */
export const LOCAL = 'local';

/** A type as labels and status show it: `worker@v2` is `worker-v2`. */
export function shownType(type: string): string {
  return type.replace('@', '-');
}

/** The user must mend something. The message names the component and the field, and holds no Secret data. */
export class ApplicationError extends Error {}

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  [field: string]: unknown;
}

/** An object in some cluster, as trackers and `status.appliedResources` name it. */
export interface ResourceRef {
  cluster: string;
  apiVersion: string;
  kind: string;
  namespace?: string | undefined;
  name: string;
}

export interface AppliedResource extends ResourceRef {
  creator?: 'workflow' | 'policy' | undefined;
  uid?: string | undefined;
}

/** What is known of a Job with `ttlSecondsAfterFinished` that has existed. */
export type JobRun = 'created' | 'failed';

export interface Revision {
  name: string;
  revision: number;
  revisionHash: string;
}

/** Whole definition objects, by the `type` that names them. */
export interface Definitions {
  components: Map<string, KubeObject>;
  traits: Map<string, KubeObject>;
  policies: Map<string, KubeObject>;
}

/** A feature that we lack, such as `{ path: 'spec.workflow.steps[2].type', what: 'notification' }`. */
export interface Unsupported {
  path: string;
  what: string;
}

/** One component in one place. */
export interface Instance {
  /** After overrides. */
  component: Component;
  cluster: string;
  /** The placement's, which beats each object's own. */
  namespace?: string | undefined;
  /** The value of `app.oam.dev/cluster`: `""` under `apply-component`, the cluster's name under `deploy`. */
  clusterLabel: string;
  replicaKey?: string | undefined;
}

export type Stage = 'PreDispatch' | 'DefaultDispatch' | 'PostDispatch';

/** Named, labelled and placed: ready to dispatch. */
export interface RenderedObject {
  manifest: Manifest;
  cluster: string;
  stage: Stage;
  /** Its key in `outputs`. Absent for the workload. */
  key?: string | undefined;
  /** The position in `component.traits` of the trait that made it. */
  trait?: number | undefined;
}

export interface Rendered {
  instance: Instance;
  /** Absent when the template has none. */
  workload: RenderedObject | undefined;
  /** A trait manages the workload, so it is not dispatched. */
  isWorkloadManaged: boolean;
  extras: RenderedObject[];
  /**
   * `PostDispatch` traits that read a live `status` which does not have what they need yet. Their objects are missing
   * from `extras`, so the component is not done until this is empty.
   */
  waiting?: { trait: number; message: string }[] | undefined;
}

export interface TraitHealth {
  type: string;
  healthy: boolean;
  pending?: boolean | undefined;
  message?: string | undefined;
  details?: Record<string, string> | undefined;
}

/** An entry of `status.services`. */
export interface ServiceHealth {
  name: string;
  namespace: string;
  cluster?: string | undefined;
  env?: string | undefined;
  healthy: boolean;
  workloadHealthy: boolean;
  workloadDefinition: { apiVersion: string; kind: string };
  message?: string | undefined;
  details?: Record<string, string> | undefined;
  traits?: TraitHealth[] | undefined;
}

export interface ClusterVersion {
  major: string;
  minor: number;
  gitVersion: string;
  platform: string;
}

/** The control plane and the registered clusters, for one pass. */
export interface Clusters {
  /** Throws `ApplicationError` for a cluster that is not registered, or that we cannot connect to as it is. */
  api(cluster: string): Promise<Api>;
  /** With `local`. */
  list(): Promise<{ name: string; labels: Record<string, string> }[]>;
  version(cluster: string): Promise<ClusterVersion>;
  /** `undefined` if the cluster does not serve the kind. */
  isNamespaced(cluster: string, kind: Pick<ResourceRef, 'apiVersion' | 'kind'>): Promise<boolean | undefined>;
  /** `undefined` if it, or its kind, is absent. Read once a pass, and kept current by dispatch's writes. */
  live(ref: ResourceRef): Promise<KubeObject | undefined>;
}
