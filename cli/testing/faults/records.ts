import { isRecord, parseJson, stringifyJson } from '../../../shared/api/json.ts';
import { isSameKind, type KindNames, type KubeObject, keyText, type ObjectKey } from '../../../shared/api/kind.ts';
import type { Connection, HttpAnswer, HttpCall } from '../../../shared/connection/connection.ts';
import { timestamp } from '../../../shared/time/timestamp.ts';
import { request } from '../../cluster/requests.ts';

export type ChangeType = 'add' | 'update' | 'delete';

export function identityOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${keyText(metadata)}`;
}

/** One run's objects, as the API server answered each write. Every writer passes through here, one call at a time. */
export class Records {
  /** By path. */
  readonly objects = new Map<string, KubeObject>();
  /** By uid, also of objects that have gone. */
  readonly births = new Map<string, { identity: string; at: string; deletedAt?: string }>();
  onChange: (type: ChangeType, object: KubeObject, isByFunction: boolean) => void = () => {};
  readonly #admin: Connection;
  readonly #now: () => Date;
  #last: Promise<unknown> = Promise.resolve();

  constructor(admin: Connection, now: () => Date) {
    this.#admin = admin;
    this.#now = now;
  }

  get(kind: KindNames, key: ObjectKey): KubeObject | undefined {
    return [...this.objects.values()].find((one) => isSameKind(one, kind) && keyText(one.metadata) === keyText(key));
  }

  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }

  /** Notes what a call did, and gives its answer with the server's times moved to the function's clock. */
  async note({ method, path }: HttpCall, answer: HttpAnswer, isByFunction: boolean): Promise<HttpAnswer> {
    if (answer.status >= 300 || !answer.body.includes('"uid"')) return answer;
    const body = parseJson(answer.body) as KubeObject;
    const isStored = method !== 'GET' && body.kind !== 'Event' && !path.includes('dryRun=');
    if (isStored) {
      const [target = ''] = path.split('?');
      const own = method === 'POST' ? `${target}/${encodeURIComponent(body.metadata.name)}` : target;
      const objectPath = body.metadata?.name === 'status' ? own : own.replace(/\/status$/, '');
      const mayBeGone = method === 'DELETE' || body.metadata.deletionTimestamp;
      await this.#store(objectPath, mayBeGone ? await this.#read(objectPath) : body, isByFunction);
    }
    for (const { metadata } of Array.isArray(body.items) ? body.items : [body]) {
      const birth = isRecord(metadata) && this.births.get(String(metadata.uid));
      if (birth) Object.assign(metadata, { creationTimestamp: birth.at, deletionTimestamp: birth.deletedAt });
    }
    return { status: answer.status, body: stringifyJson(body) };
  }

  async clear(): Promise<void> {
    for (const [path, { metadata }] of this.objects) {
      if (metadata.finalizers?.length) {
        await request(this.#admin, 'PATCH', path, { metadata: { finalizers: null } }, 'application/merge-patch+json');
      }
      if (!metadata.deletionTimestamp) await this.#delete(path);
    }
  }

  async #store(path: string, object: KubeObject | undefined, isByFunction: boolean): Promise<void> {
    const known = this.objects.get(path);
    if (object?.metadata.resourceVersion === known?.metadata.resourceVersion) return;
    if (object) {
      const now = timestamp(this.#now());
      const birth = this.births.get(object.metadata.uid) ?? { identity: identityOf(object), at: now };
      if (object.metadata.deletionTimestamp) birth.deletedAt ??= now;
      this.births.set(object.metadata.uid, birth);
      this.objects.set(path, object);
      this.onChange(known ? 'update' : 'add', object, isByFunction);
    } else if (known) {
      this.objects.delete(path);
      this.onChange('delete', known, isByFunction);
    }
    await this.#collectGarbage();
  }

  /** The real collector acts at no fixed moment, which would make a run unrepeatable. */
  async #collectGarbage(): Promise<void> {
    const live = new Set([...this.objects.values()].map(({ metadata }) => metadata.uid));
    for (const [path, { metadata }] of this.objects) {
      const owners = metadata.ownerReferences ?? [];
      const isGarbage = owners.length > 0 && owners.every(({ uid }) => this.births.has(uid) && !live.has(uid));
      if (!isGarbage || metadata.deletionTimestamp) continue;
      await this.#delete(path);
      await this.#store(path, await this.#read(path), false);
    }
  }

  async #delete(path: string): Promise<void> {
    await request(this.#admin, 'DELETE', path, { propagationPolicy: 'Background' });
  }

  async #read(path: string): Promise<KubeObject | undefined> {
    const { status, body } = await this.#admin.send({ method: 'GET', path });
    if (status === 404) return undefined;
    if (status !== 200) throw new Error(`${path} answered ${status}`);
    return parseJson(body) as KubeObject;
  }
}
