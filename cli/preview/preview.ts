import type { Cluster } from '../../shared/api/cluster.ts';
import type { Deployment } from '../../shared/runtime/run.ts';
import { dryRunOnly } from './dry-run.ts';
import { type Observer, RecordingCluster } from './recording.ts';
import { Secrets } from './secrets.ts';
import { type Change, Store } from './store.ts';

/** The name of the cluster that holds the function's objects. */
export const OBJECTS = 'objects';

/** A function's deployment in which no cluster can be written to. Each pass sees what the earlier ones wrote. */
export class Preview {
  readonly deployment: Deployment;
  readonly #shared: Secrets | undefined;
  #secrets: Secrets;
  readonly #stores = new Map<unknown, Store>();
  readonly #clusters = new Map<Cluster, Cluster>();
  readonly #refusals = new Map<string, string>();
  readonly #observer: Observer = {
    saw: (object) => this.#secrets.learn(object),
    judged: (id, refusal) => void (refusal ? this.#refusals.set(id, refusal) : this.#refusals.delete(id)),
  };

  /** Without `secrets` to share, each run has its own: searching for all of a cluster's would take ever longer. */
  constructor(real: Deployment, secrets?: Secrets) {
    this.#shared = secrets;
    this.#secrets = secrets ?? new Secrets();
    const { definition, config, objects, others, alarms } = real;
    // To act as another user is still to act on the same objects.
    const asOurselves = (variable: string): Cluster | undefined =>
      [...others].find(([other]) => other.variable === variable && !other.impersonate)?.[1];
    // Field by field: a way to a cluster that is added to `Deployment` must not get through unwrapped.
    this.deployment = {
      definition,
      config,
      objects: this.#wrap(objects, OBJECTS),
      alarms: alarms && { namespace: alarms.namespace, cluster: this.#wrap(alarms.cluster, 'home') },
      others: new Map(
        [...others].map(([other, cluster]) => {
          const name = other.variable.replace(/^ZEROLOOP_|_KUBECONFIG$/g, '').toLowerCase();
          return [other, this.#wrap(cluster, name, asOurselves(other.variable))];
        }),
      ),
      connect: (access) => this.#wrap(real.connect(access), new URL(access.server).host, access.server),
    };
  }

  /** What was written, what a server refused, and the Secret values that went by, since the last call. */
  take(): { changes: Change[]; refusals: string[]; secrets: Secrets } {
    const secrets = this.#secrets;
    this.#secrets = this.#shared ?? new Secrets();
    const refusals = [...this.#refusals.values()];
    this.#refusals.clear();
    return { changes: [...this.#stores.values()].flatMap((store) => store.takeChanges()), refusals, secrets };
  }

  #wrap(cluster: Cluster, name: string, identity: unknown = cluster): Cluster {
    const store = this.#stores.get(identity) ?? new Store(name);
    this.#stores.set(identity, store);
    const wrapped = this.#clusters.get(cluster) ?? new RecordingCluster(dryRunOnly(cluster), store, this.#observer);
    this.#clusters.set(cluster, wrapped);
    return wrapped;
  }
}
