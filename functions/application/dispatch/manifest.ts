// From a manifest to what is sent, with the bookkeeping that KubeVela's controller also keeps, so that either can follow the other.
import { isRecord, isSameJson, type KubeObject, parseJson, stringifyJson } from 'zeroloop';
import type { Manifest } from '../model.ts';
import type { Occasion, Treatment } from '../policies/treatment.ts';
import { hashOf } from '../rendering/hash.ts';
import { SHARED_BY } from '../tracking/sharing.ts';
import { withAutoscaledReplicas } from './autoscaling.ts';
import { asStored, withFieldOf } from './fields.ts';
import { threeWayPatch } from './three-way.ts';

const RENDER_HASH = 'oam.dev/render-hash';
const LAST_APPLIED = 'app.oam.dev/last-applied-configuration';
const LAST_APPLIED_TIME = 'app.oam.dev/last-applied-time';
const APPLIED_KEYS = 'zeroloop.dev/applied-keys';
const KUBECTL_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const SERVER_FIELDS = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];
/** An object's annotations may take 256 KiB together. */
const MOST_LAST_APPLIED_BYTES = 200 * 1024;

const BOOKKEEPING = [
  ['metadata', 'labels', RENDER_HASH],
  ['metadata', 'annotations', LAST_APPLIED],
];

/** What decides the patch for one object. */
export interface Merge {
  original: Manifest | undefined;
  manifest: Manifest;
  live: KubeObject;
  occasion: Occasion;
  treatment: Treatment;
}

/** With its render hash and last-applied annotation. */
export function stamped(manifest: Manifest): Manifest {
  const hashed = withMetadata(contentOf(manifest), { labels: { [RENDER_HASH]: renderHashOf(manifest) } });
  const optOut = manifest.metadata.annotations?.[LAST_APPLIED];
  if (optOut === '-' || optOut === 'skip') return withMetadata(hashed, { annotations: { [LAST_APPLIED]: optOut } });
  const text = stringifyJson(hashed);
  if (isData(manifest) || Buffer.byteLength(text) > MOST_LAST_APPLIED_BYTES) return hashed;
  return withMetadata(hashed, { annotations: { [LAST_APPLIED]: text } });
}

/** For a Secret or ConfigMap whose manifest no tracker holds: its keys without their values, for the next merge. */
export function withAppliedKeys(manifest: Manifest): Manifest {
  if (!isData(manifest)) return manifest;
  const keysOf = (map: unknown): object => Object.fromEntries(Object.keys(map ?? {}).map((key) => [key, '']));
  const { metadata, data, binaryData } = contentOf(withMetadata(manifest, { annotations: { [APPLIED_KEYS]: '' } }));
  const text = stringifyJson({
    metadata: { labels: keysOf(metadata.labels), annotations: keysOf(metadata.annotations) },
    data: data ? keysOf(data) : undefined,
    binaryData: binaryData ? keysOf(binaryData) : undefined,
  });
  if (Buffer.byteLength(text) > MOST_LAST_APPLIED_BYTES) return manifest;
  return withMetadata(manifest, { annotations: { [APPLIED_KEYS]: text } });
}

function isData({ apiVersion, kind }: Manifest): boolean {
  return apiVersion === 'v1' && ['Secret', 'ConfigMap'].includes(kind);
}

export function wasRenderedFrom(live: KubeObject, manifest: Manifest): boolean {
  return live.metadata.labels?.[RENDER_HASH] === renderHashOf(manifest);
}

/** What was last applied to an object. For one without the annotation, the trackers know. */
export function originalOf(live: KubeObject, recorded: Manifest[]): Manifest | undefined {
  const annotations = live.metadata.annotations ?? {};
  const original =
    parseManifest(annotations[LAST_APPLIED]) ??
    recorded.find((manifest) => wasRenderedFrom(live, manifest)) ??
    parseManifest(annotations[APPLIED_KEYS]) ??
    recorded.at(-1) ??
    parseManifest(annotations[KUBECTL_APPLIED]);
  return original && contentOf(original);
}

/** Whether the object seems to differ from the manifest in more than bookkeeping. The server may know better. */
export function contentPatch(merge: Merge): object | undefined {
  return patchFrom(droppable(merge), contentOf(merge.manifest), merge);
}

export function fullPatch(merge: Merge): object | undefined {
  // An annotation that is no longer kept up must go.
  const before = withMetadata(droppable(merge) ?? contentOf(merge.manifest), { annotations: { [LAST_APPLIED]: '' } });
  return patchFrom(before, stamped(merge.manifest), merge);
}

function patchFrom(before: Manifest | undefined, desired: Manifest, merge: Merge): object | undefined {
  const { original, live, occasion, treatment } = merge;
  const left = asStored(desired, treatment.leaves?.[occasion]);
  return threeWayPatch(before, withAutoscaledReplicas(original, desired, live), live, (merged) => {
    if (left.length === 0) return merged;
    let result: unknown = merged;
    // Removing a field is drift like any other, while an update must be able to introduce it.
    for (const path of left) result = withFieldOf(result, live, path, occasion === 'repair');
    for (const path of BOOKKEEPING) result = withFieldOf(result, merged, path, true);
    return result as typeof merged;
  });
}

/** What goes unless the manifest has it. Replacing is a merge in which that is everything. */
function droppable({ original, manifest, live, occasion, treatment }: Merge): Manifest | undefined {
  if (!treatment.isReplaced) return original;
  const { name, labels = {}, annotations = {} } = live.metadata;
  const marks = Object.keys(annotations).filter((key) => key.startsWith('zeroloop.dev/') && key !== APPLIED_KEYS);
  // Controllers put their labels and annotations back at once, so a repair that removed them would never end.
  const metadata =
    occasion === 'repair'
      ? (original ?? manifest).metadata
      : { name, labels, annotations: without(annotations, marks) };
  return contentOf({ ...live, status: undefined, metadata });
}

/** Whether a dry run's answer shows that the write would change nothing. */
export function isUnchanged(live: KubeObject, answer: KubeObject): boolean {
  const bare = (object: KubeObject): object => ({ ...object, metadata: without(object.metadata, SERVER_FIELDS) });
  return isSameJson(bare(live), bare(answer));
}

export function withMetadata(
  manifest: Manifest,
  { labels, annotations }: Pick<Manifest['metadata'], 'labels' | 'annotations'>,
): Manifest {
  const metadata = { ...manifest.metadata };
  if (labels) metadata.labels = { ...metadata.labels, ...labels };
  if (annotations) metadata.annotations = { ...metadata.annotations, ...annotations };
  return { ...manifest, metadata };
}

function renderHashOf(manifest: Manifest): string {
  return hashOf(contentOf(manifest));
}

/** Without bookkeeping and server fields, and with a Secret's text in the form in which the server gives it back. */
export function contentOf(manifest: Manifest): Manifest {
  const metadata = {
    ...without(manifest.metadata, SERVER_FIELDS),
    labels: without(manifest.metadata.labels ?? {}, [RENDER_HASH]),
    annotations: without(manifest.metadata.annotations ?? {}, [LAST_APPLIED, LAST_APPLIED_TIME, SHARED_BY]),
  };
  const { stringData, data } = manifest;
  const texts = manifest.kind === 'Secret' && manifest.apiVersion === 'v1' && isRecord(stringData) ? stringData : {};
  const encoded = Object.entries(texts).map(([key, text]) => [
    key,
    typeof text === 'string' ? Buffer.from(text).toString('base64') : text,
  ]);
  if (encoded.length === 0) return { ...manifest, metadata };
  const all = { ...(isRecord(data) && data), ...Object.fromEntries(encoded) };
  return { ...manifest, metadata, stringData: undefined, data: all };
}

function parseManifest(text: string | undefined): Manifest | undefined {
  try {
    const value = parseJson(text ?? '');
    return isRecord(value) && isRecord(value.metadata) ? (value as Manifest) : undefined;
  } catch {
    return undefined;
  }
}

function without<T extends object>(fields: T, keys: string[]): T {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key))) as T;
}
