// The AppliedWork on the spoke. A key is written to it before its object is, and outlives any pass that may write it.
import { type Api, type Context, fitName, type KubeObject, type ObjectKey, StartAgain, timestamp } from 'zeroloop';
import { AppliedWork, type Identifier, keyOf, type LedgerEntry, SEEN } from './kinds.ts';
import { coOwnersOf, type OwnerReference, referenceTo } from './ownership.ts';
import { Spoke } from './settings.ts';

export function ledgerName({ namespace, name }: ObjectKey): string {
  return fitName(`${namespace}.${name}`, '', 253);
}

export function isLedgerOf({ spec }: AppliedWork, { namespace, name }: ObjectKey): boolean {
  return spec?.workName === name && spec.workNamespace === namespace;
}

export class Ledger {
  readonly owner: OwnerReference;
  /** When the first pass for this generation of the Work began. */
  readonly since: Date;
  /** From then on, no pass for an earlier generation can still be writing. */
  readonly quietAt: Date;
  readonly #api: Api;
  readonly #entries: Map<string, LedgerEntry>;
  readonly #coOwners = new Map<string, Promise<AppliedWork | undefined>>();
  #others: Promise<AppliedWork[]> | undefined;
  #stored: AppliedWork;

  /** Creates the AppliedWork if `stored` is absent, and stamps it with the Work's generation. */
  static async open(
    work: KubeObject,
    stored: AppliedWork | undefined,
    context: Context,
    fence: () => Promise<void>,
  ): Promise<Ledger> {
    const api = context.cluster(Spoke);
    const { name, namespace, uid, generation = 0 } = work.metadata;
    const [seenUid, seenGeneration, seenAt = ''] = stored?.metadata.annotations?.[SEEN]?.split('/') ?? [];
    if (stored && seenUid === uid && Number(seenGeneration) === generation && Date.parse(seenAt)) {
      return new Ledger(stored, new Date(seenAt), context);
    }
    // If the hub stands by a generation below the one seen, it was restored from a backup, and is right.
    if (stored) await fence();
    const since = timestamp(context.now);
    const metadata = { name: ledgerName(work.metadata), annotations: { [SEEN]: `${uid}/${generation}/${since}` } };
    const stamped = stored
      ? await api.patch(AppliedWork, stored, { metadata })
      : await api.create(AppliedWork, { metadata, spec: { workName: name, workNamespace: namespace } });
    // One that was created after its Work's teardown must stay empty, so that it can be removed.
    if (!stored) await fence();
    return new Ledger(stamped, new Date(since), context);
  }

  private constructor(stored: AppliedWork, since: Date, context: Context) {
    this.owner = referenceTo(stored);
    this.since = since;
    // The stamp is rounded down to a second.
    this.quietAt = new Date(since.getTime() + 1000 + context.settings.deadlineMs);
    this.#api = context.cluster(Spoke);
    this.#entries = new Map(stored.status?.appliedResources?.map((entry) => [keyOf(entry), entry]));
    this.#stored = stored;
  }

  get entries(): LedgerEntry[] {
    return [...this.#entries.values()];
  }

  uidOf(id: Identifier): string | undefined {
    return this.#entries.get(keyOf(id))?.uid;
  }

  record(id: Identifier, uid: string | undefined): void {
    this.#entries.set(keyOf(id), { ...id, uid });
  }

  forget(id: Identifier): void {
    this.#entries.delete(keyOf(id));
  }

  async save(): Promise<void> {
    if (this.#entries.size === 0 && !this.#stored.status?.appliedResources) return;
    // In the Work's order, whichever entry a failure held up.
    const appliedResources = this.entries.sort((a, b) => a.ordinal - b.ordinal);
    this.#stored = await this.#api.patchStatus(AppliedWork, this.#stored, { appliedResources });
  }

  /** Starts the pass again if another has written the ledger. */
  async confirm(): Promise<void> {
    const current = await this.#api.get(AppliedWork, this.owner);
    if (current?.metadata.resourceVersion !== this.#stored.metadata.resourceVersion) throw new StartAgain();
  }

  async delete(): Promise<void> {
    await this.#api.delete(AppliedWork, this.#stored, { ifUnchanged: true });
  }

  /** What other Works have delivered to the spoke. */
  async othersEntries(): Promise<LedgerEntry[]> {
    this.#others ??= this.#api.list(AppliedWork);
    const others = (await this.#others).filter(({ metadata }) => metadata.uid !== this.owner.uid);
    return others.flatMap(({ status }) => status?.appliedResources ?? []).filter(({ uid }) => uid);
  }

  /** Of the Works that share an object, only the one with the oldest AppliedWork may overrule the others. */
  async isOldestOwnerOf(live: KubeObject): Promise<boolean> {
    const rank = ({ metadata }: AppliedWork): string => `${metadata.creationTimestamp} ${metadata.name}`;
    for (const { name, uid } of coOwnersOf(live, this.owner)) {
      if (!this.#coOwners.has(name)) this.#coOwners.set(name, this.#api.get(AppliedWork, { name }));
      const other = await this.#coOwners.get(name);
      if (other?.metadata.uid === uid && rank(other) < rank(this.#stored)) return false;
    }
    return true;
  }
}
