import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Status } from '@kubernetes/client-node';
import { ApiError } from '../api/errors.ts';
import type { KindNames, KubeObject } from '../api/kind.ts';
import type { Connection } from '../connection/connection.ts';
import type { ChangeType } from './message.ts';

export interface WatchedKind {
  kind: KindNames;
  /** Default: all namespaces. */
  namespace?: string | undefined;
  labelSelector?: string | undefined;
}

export interface WatchOptions extends WatchedKind {
  connection: Connection;
  signal: AbortSignal;
  /** Without this only metadata crosses the wire, and `onList` is given no objects. */
  wholeObjects?: boolean;
  /** A connection that says nothing for this long is taken for dead. Default: 90 s. */
  silenceMs?: number | undefined;
  /** Changes before this moment will never be reported: the watch has just begun, or has lost its place. */
  onList(objects: KubeObject[]): void;
  /** The server has accepted a watch. */
  onWatching?(): void;
  onChange(type: ChangeType, object: KubeObject): void;
  /** The watch tries again by itself. */
  onError(error: unknown): void;
}

type WatchLine =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: KubeObject } | { type: 'ERROR'; object: V1Status };

const CHANGE_TYPES = { ADDED: 'add', MODIFIED: 'update', DELETED: 'delete' } as const;
const SILENCE_MS = 90_000;
const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 30_000;

/** Lists, then watches from there, until the signal ends it. It never rejects. */
export async function watchKind(options: WatchOptions): Promise<void> {
  const { signal } = options;
  let version: string | undefined;
  let pauseMs = SHORTEST_PAUSE_MS;
  while (!signal.aborted) {
    const began = Date.now();
    try {
      version ??= await list(options);
      for await (const { type, object } of changes(options, version)) {
        if (type === 'ERROR') throw new ApiError(object.code ?? 500, object);
        version = object.metadata.resourceVersion;
        pauseMs = SHORTEST_PAUSE_MS;
        if (type !== 'BOOKMARK') options.onChange(CHANGE_TYPES[type], object);
      }
    } catch (error) {
      if (signal.aborted) return;
      if (hasLostItsPlace(error)) version = undefined;
      else options.onError(error);
    }
    // Only attempts that end at once are slowed down, whether or not they end in an error.
    const leftMs = began + pauseMs - Date.now();
    pauseMs = leftMs > 0 ? Math.min(pauseMs * 2, LONGEST_PAUSE_MS) : SHORTEST_PAUSE_MS;
    if (leftMs > 0) await sleep(leftMs, undefined, { signal }).catch(() => {});
  }
}

/** The version is too old, or, after a restore of etcd, too new. */
function hasLostItsPlace(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  return error.code === 410 || !!error.details?.causes?.some(({ reason }) => reason === 'ResourceVersionTooLarge');
}

async function list(options: WatchOptions): Promise<string> {
  const objects: KubeObject[] = [];
  let page: { items: KubeObject[] | null; metadata: { resourceVersion: string; continue?: string } } | undefined;
  do {
    const query = { limit: options.wholeObjects ? '500' : '1', continue: page?.metadata.continue };
    let body = '';
    for await (const chunk of read(options, query, 'PartialObjectMetadataList')) body += chunk;
    page = JSON.parse(body) as NonNullable<typeof page>;
    if (options.wholeObjects) objects.push(...(page.items ?? []));
  } while (options.wholeObjects && page.metadata.continue);
  options.onList(objects);
  return page.metadata.resourceVersion;
}

async function* changes(options: WatchOptions, resourceVersion: string): AsyncGenerator<WatchLine> {
  // Not every server sends bookmarks, so a healthy one is asked to hang up before its silence would count.
  const timeoutSeconds = String(Math.ceil((options.silenceMs ?? SILENCE_MS) / 1500));
  const query = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds };
  let rest = '';
  for await (const chunk of read(options, query, 'PartialObjectMetadata')) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line) yield JSON.parse(line);
  }
}

async function* read(
  options: WatchOptions,
  query: Record<string, string | undefined>,
  metadataKind: string,
): AsyncGenerator<string> {
  const { connection, signal, silenceMs = SILENCE_MS } = options;
  const call = new AbortController();
  const end = (): void => call.abort(signal.reason);
  const silence = setTimeout(() => call.abort(new Error(`the API server was silent for ${silenceMs} ms`)), silenceMs);
  signal.addEventListener('abort', end);
  try {
    signal.throwIfAborted();
    const metadataOnly = options.wholeObjects ? '' : `application/json;as=${metadataKind};g=meta.k8s.io;v=v1,`;
    const response = await connection.stream({
      method: 'GET',
      path: pathOf(options, query),
      headers: { accept: `${metadataOnly}application/json` },
      signal: call.signal,
    });
    if (query.watch && response.statusCode === 200) options.onWatching?.();
    let refusal = '';
    for await (const chunk of response.setEncoding('utf8')) {
      silence.refresh();
      if (response.statusCode === 200) yield chunk;
      else refusal += chunk;
    }
    if (response.statusCode !== 200) throw new ApiError(response.statusCode ?? 500, statusIn(refusal));
  } catch (error) {
    throw call.signal.aborted ? call.signal.reason : error;
  } finally {
    clearTimeout(silence);
    signal.removeEventListener('abort', end);
  }
}

function pathOf({ kind, namespace, labelSelector }: WatchedKind, query: Record<string, string | undefined>): string {
  const root = kind.apiVersion.includes('/') ? '/apis' : '/api';
  const within = kind.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...query, labelSelector })) if (value) search.set(name, value);
  return `${root}/${kind.apiVersion}${within}/${kind.plural}?${search}`;
}

function statusIn(body: string): V1Status {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}
