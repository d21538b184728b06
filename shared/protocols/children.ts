import { createHash } from 'node:crypto';
import { ApiError } from '../api/errors.ts';
import type { Kind, KubeObject, NewObject } from '../api/kind.ts';
import type { Context } from '../function.ts';
import { StartAgain } from '../outcome.ts';

export interface ChildCreation<P extends KubeObject, C extends KubeObject> {
  parentKind: Kind<P>;
  /** As last read or written by this pass. */
  parent: P;
  kind: Kind<C>;
  /** Under the claimed name. The namespace and the owner reference are added. */
  child: NewObject;
  /** Records the child's name in the parent with one guarded write. Omit it to finish a claim found open. */
  claim?: ((parent: P) => Promise<P>) | undefined;
  /**
   * For a child that must not come late. The parent is read once more, and this is asked last of all. If the parent
   * has changed or the answer is no, the pass starts again with the claim open.
   */
  isStillDue?: (() => boolean) | undefined;
  /** Closes the claim with one guarded write. */
  confirm(parent: P, child: C): Promise<P>;
}

/** With `refusal`, the claim stays open: report it, and try again later. */
export type ChildResult<P, C> = { parent: P; child: C; refusal?: never } | { parent: P; refusal: string };

/**
 * Claim, create, confirm.
 *
 * Promises: of any number of concurrent passes one claim wins, one child is created for it, and a confirmed child
 * that is deleted does not come back.
 * Assumes: the name was free when claimed, a claim is never moved, and each pass lists the children after reading
 * the parent and confirms an open claim whose child exists.
 * Caveat: it does come back if it is deleted before its confirmation, or while another pass's create is on its way.
 */
export async function createChild<P extends KubeObject, C extends KubeObject>(
  { api }: Context,
  { parentKind, parent: read, kind, child, claim, isStillDue, confirm }: ChildCreation<P, C>,
): Promise<ChildResult<P, C>> {
  const parent = claim ? await claim(read) : read;
  // A claim that wrote nothing proves nothing: since our read, another pass may have confirmed or withdrawn it.
  if (isStillDue || parent.metadata.resourceVersion === read.metadata.resourceVersion) {
    const current = await api.get(parentKind, parent.metadata);
    if (current?.metadata.resourceVersion !== parent.metadata.resourceVersion) throw new StartAgain();
  }
  if (isStillDue && !isStillDue()) throw new StartAgain();

  const body = ownedBy(parent, child);
  let created: C | undefined;
  try {
    created = await api.create(kind, body);
  } catch (error) {
    if (!(error instanceof ApiError) || error.isTransient) throw error;
    if (error.reason !== 'AlreadyExists') return { parent, refusal: error.message };
    created = await api.get(kind, body.metadata);
    if (!created) throw new StartAgain();
    if (!isChildOf(parent, created)) {
      return { parent, refusal: `${kind.kind} ${body.metadata.name} exists and belongs to something else` };
    }
  }
  return { parent: await confirm(parent, created), child: created };
}

/** Whether `parent`, and not an earlier object of its name, controls `child`. */
export function isChildOf(parent: KubeObject, child: KubeObject): boolean {
  return (
    child.metadata.ownerReferences?.some((owner) => owner.controller && owner.uid === parent.metadata.uid) ?? false
  );
}

/**
 * Deletes old children. Call it only after saving the parent's status. A child younger than the deadline is spared,
 * since a slow pass that still holds its claim would create it again; `retryAt` is when the first such one may go.
 */
export async function trimChildren<C extends KubeObject>(
  { api, now, settings }: Context,
  kind: Kind<C>,
  children: C[],
): Promise<{ deleted: C[]; retryAt: Date | undefined }> {
  const deleted: C[] = [];
  let retryAt: Date | undefined;
  for (const child of children) {
    // Creation times are cut to the second.
    const safeAt = new Date(Date.parse(child.metadata.creationTimestamp) + 1000 + settings.deadlineMs);
    if (safeAt > now) {
      if (!retryAt || safeAt < retryAt) retryAt = safeAt;
      continue;
    }
    await api.delete(kind, child, { ifUnchanged: true });
    deleted.push(child);
  }
  return { deleted, retryAt };
}

/** `name + suffix` within `limit` characters. A name that must be cut gets a hash, so that cut names stay distinct. */
export function fitName(name: string, suffix: string, limit: number): string {
  if (name.length + suffix.length <= limit) return name + suffix;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 5);
  return `${name.slice(0, limit - suffix.length - hash.length - 1).replace(/[.-]+$/, '')}-${hash}${suffix}`;
}

function ownedBy({ apiVersion, kind, metadata }: KubeObject, child: NewObject): NewObject {
  const annotations = Object.entries(child.metadata.annotations ?? {}).filter(([k]) => !k.startsWith('zeroloop.dev/'));
  return {
    ...child,
    metadata: {
      namespace: metadata.namespace,
      ...child.metadata,
      annotations: annotations.length > 0 ? Object.fromEntries(annotations) : undefined,
      ownerReferences: [
        { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true, blockOwnerDeletion: true },
      ],
    },
  };
}
