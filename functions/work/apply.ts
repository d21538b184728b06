import { ApiError, type Kind, type KubeObject, type NewObject } from 'zeroloop';
import { type Identifier, nameOf, PREEXISTING, SPEC_HASH } from './kinds.ts';
import { withoutRefusedNulls } from './manifest/nulls.ts';
import { inheritedFields, isPreexisting } from './ownership.ts';
import type { Pass } from './pass.ts';

/** A manifest that is fit to apply. */
export interface Target {
  index: number;
  id: Identifier;
  kind: Kind;
  body: NewObject;
  /** As last read. */
  live?: KubeObject | undefined;
}

/** No object has this version, so an apply that carries it can create one but never change one. */
const ONLY_IF_ABSENT = '1';

/** Writes one object, provided that it is still as it was read. */
export async function applyObject(pass: Pass, target: Target): Promise<KubeObject> {
  const { spoke, ledger, manager: fieldManager } = pass;
  const { id, kind, body } = target;
  let { live } = target;
  if (live?.metadata.deletionTimestamp) throw new Error(`${nameOf(id)} is being deleted, and is made again once gone`);

  const force = !live || (await ledger.isOldestOwnerOf(live));
  const managedFields = live && force && inheritedFields(live, fieldManager, body.metadata.annotations?.[SPEC_HASH]);
  if (live && managedFields) live = await spoke.patch(kind, live, { metadata: { managedFields } }, { fieldManager });

  const metadata = {
    ...body.metadata,
    namespace: id.namespace,
    annotations: { ...body.metadata.annotations, ...(live && isPreexisting(live) && { [PREEXISTING]: 'true' }) },
    ownerReferences: [ledger.owner],
  };
  const guard = { uid: live?.metadata.uid, resourceVersion: live?.metadata.resourceVersion ?? ONLY_IF_ABSENT };
  try {
    return await spoke.apply(kind, { ...body, metadata: { ...metadata, ...guard } }, { fieldManager, force });
  } catch (error) {
    // A create would drop a null that the kind's schema does not allow, but apply refuses it.
    const pruned = error instanceof ApiError && error.code === 422 && withoutRefusedNulls(body, error.message);
    if (pruned) return applyObject(pass, { ...target, live, body: pruned });
    if (!force || !isBeyondApply(error)) throw error;
    pass.context.warn(`${nameOf(id)} has an unknown field or a repeated list key, so server-side apply is not used`);
    return writePlainly(pass, { ...target, live, body: { ...body, metadata } });
  }
}

/** Server-side apply refuses unknown fields and repeated list keys, which a plain write accepts. */
function isBeyondApply(error: unknown): boolean {
  return error instanceof ApiError && error.code === 500 && error.message.includes('failed to create typed patch');
}

function writePlainly({ spoke, ledger, manager }: Pass, { kind, body, live }: Target): Promise<KubeObject> {
  const options = { fieldManager: manager };
  if (!live) return spoke.create(kind, body, options);
  // A merge patch replaces a list whole, and these two hold other parties' entries.
  const { ownerReferences: owners = [], finalizers = [] } = live.metadata;
  const metadata = {
    ...body.metadata,
    ownerReferences: owners.some(({ uid }) => uid === ledger.owner.uid) ? owners : [...owners, ledger.owner],
    finalizers: body.metadata.finalizers && [...new Set([...finalizers, ...body.metadata.finalizers])],
  };
  return spoke.patch(kind, live, { ...body, metadata }, options);
}
