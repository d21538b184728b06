// What a Work asks for, as far as it can be told without the spoke.
import { type Kind, messageOf, type NewObject } from 'zeroloop';
import { GROUP, type Identifier, isKind, keyOf, SPEC_HASH, type Work } from './kinds.ts';
import { cleanManifest } from './manifest/clean.ts';
import { specHash } from './manifest/hash.ts';
import { treeAt } from './manifest/tree.ts';

/** One manifest, or one item of a `List`. Those share the List's ordinal. */
export interface Item {
  /** Its place in `status.manifestConditions`. */
  index: number;
  /** As written, until `locate` has added the resource and dropped a namespace that the kind does not have. */
  id: Identifier;
  manifest: Record<string, unknown>;
}

export function itemsOf(work: Work): Item[] {
  const manifests = (work.spec?.workload?.manifests ?? []).flatMap((value, ordinal) =>
    unlisted(treeAt(value)).map((manifest) => ({ manifest, ordinal })),
  );
  return manifests.map(({ manifest, ordinal }, index) => {
    const { name, namespace } = treeAt(manifest.metadata);
    const apiVersion = textOf(manifest.apiVersion) ?? '';
    const slash = apiVersion.indexOf('/');
    const id = {
      ordinal,
      group: textOf(apiVersion.slice(0, Math.max(slash, 0))),
      version: textOf(apiVersion.slice(slash + 1)),
      kind: textOf(manifest.kind),
      namespace: textOf(namespace),
      name: textOf(name),
    };
    return { index, id, manifest };
  });
}

/** `kubectl get -o yaml` wraps several objects in a List. */
function unlisted(manifest: Record<string, unknown>): Record<string, unknown>[] {
  const { apiVersion, kind, items } = manifest;
  const isList = apiVersion === 'v1' && kind === 'List' && Array.isArray(items);
  return isList ? items.flatMap((item) => unlisted(treeAt(item))) : [manifest];
}

/** The manifest as it is sent, less its owner and preconditions. Throws what is wrong with it. */
export function bodyOf({ id, manifest }: Item): NewObject {
  try {
    if (!id.version) throw new Error('apiVersion: is required');
    if (!id.kind) throw new Error('kind: is required');
    if (!id.name) throw new Error('metadata.name: is required, as generateName would make an object on every pass');
    const clean = cleanManifest(manifest);
    const metadata = treeAt(clean.metadata);
    const annotations = { ...treeAt(metadata.annotations), [SPEC_HASH]: specHash(manifest) };
    return { ...clean, metadata: { ...metadata, name: id.name, annotations } };
  } catch (error) {
    throw new Error(`failed to decode object: ${messageOf(error)}`);
  }
}

export function locate(id: Identifier, kind: Kind): Identifier {
  return { ...id, resource: kind.plural, namespace: kind.namespaced ? id.namespace : undefined };
}

/** Why a manifest of that kind must not be applied, if so. */
export function objectionTo(item: Item, kind: Kind, items: Item[]): string | undefined {
  const id = locate(item.id, kind);
  if (kind.namespaced && !id.namespace) return `metadata.namespace: is required, as ${kind.plural} are namespaced`;
  if (isKind(id, GROUP, 'AppliedWork')) return 'kind: an AppliedWork records what a Work owns, and cannot be delivered';
  const first = items.find((other) => other.id.name === id.name && keyOf(locate(other.id, kind)) === keyOf(id));
  if (!first || first === item) return undefined;
  return `metadata.name: the manifest with ordinal ${first.id.ordinal} names the same object`;
}

/** Whether a manifest may mean that object. One that lacks its namespace protects the name in every namespace. */
export function mayName({ id }: Item, entry: Identifier): boolean {
  const isSamePlace = !id.namespace || !entry.namespace || id.namespace === entry.namespace;
  return id.name === entry.name && id.kind === entry.kind && isSamePlace;
}

export function isSelfDeletingJob(id: Identifier, manifest: Record<string, unknown>): boolean {
  return isKind(id, 'batch', 'Job') && typeof treeAt(manifest.spec).ttlSecondsAfterFinished === 'number';
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}
