// From a manifest to what is sent, with the bookkeeping that KubeVela's controller also keeps, so that either can follow the other.
import { isRecord, isSameJson, type KubeObject, parseJson, stringifyJson } from 'zeroloop';
import type { Manifest } from '../model.ts';
import { hashOf } from '../rendering/hash.ts';
import { withAutoscaledReplicas } from './autoscaling.ts';
import { threeWayPatch } from './three-way.ts';

const RENDER_HASH = 'oam.dev/render-hash';
const LAST_APPLIED = 'app.oam.dev/last-applied-configuration';
const LAST_APPLIED_TIME = 'app.oam.dev/last-applied-time';
const KUBECTL_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const SERVER_FIELDS = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];
/** An object's annotations may take 256 KiB together. */
const MOST_LAST_APPLIED_BYTES = 200 * 1024;

/** With its render hash and last-applied annotation. */
export function stamped(manifest: Manifest): Manifest {
  const hashed = withMetadata(contentOf(manifest), { labels: { [RENDER_HASH]: renderHashOf(manifest) } });
  const optOut = manifest.metadata.annotations?.[LAST_APPLIED];
  if (optOut === '-' || optOut === 'skip') return withMetadata(hashed, { annotations: { [LAST_APPLIED]: optOut } });
  const text = stringifyJson(hashed);
  const isData = manifest.apiVersion === 'v1' && ['Secret', 'ConfigMap'].includes(manifest.kind);
  if (isData || Buffer.byteLength(text) > MOST_LAST_APPLIED_BYTES) return hashed;
  return withMetadata(hashed, { annotations: { [LAST_APPLIED]: text } });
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
    recorded.at(-1) ??
    parseManifest(annotations[KUBECTL_APPLIED]);
  return original && contentOf(original);
}

/** Whether the object seems to differ from the manifest in more than bookkeeping. The server may know better. */
export function contentPatch(original: Manifest | undefined, manifest: Manifest, live: KubeObject): object | undefined {
  return threeWayPatch(original, withAutoscaledReplicas(original, contentOf(manifest), live), live);
}

export function fullPatch(original: Manifest | undefined, manifest: Manifest, live: KubeObject): object | undefined {
  // An annotation that is no longer kept up must go.
  const before = withMetadata(original ?? contentOf(manifest), { annotations: { [LAST_APPLIED]: '' } });
  return threeWayPatch(before, withAutoscaledReplicas(original, stamped(manifest), live), live);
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
function contentOf(manifest: Manifest): Manifest {
  const metadata = {
    ...without(manifest.metadata, SERVER_FIELDS),
    labels: without(manifest.metadata.labels ?? {}, [RENDER_HASH]),
    annotations: without(manifest.metadata.annotations ?? {}, [LAST_APPLIED, LAST_APPLIED_TIME]),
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
