// Most passes find an Application as the last one left it. A note on its tracker lists what a pass read that had nothing
// to do. While all of that reads the same, a pass would again have nothing to do, and need not render or judge.
import { createHash } from 'node:crypto';
import { type Context, defineKind, isRecord, type KubeObject, stringifyJson } from 'zeroloop';
import { systemNamespace } from '../definitions/kinds.ts';
import { ResourceTracker } from '../kinds.ts';
import { refObjectsScope } from '../references/kinds.ts';
import { ownerLabelsOf } from '../tracking/ownership.ts';

export const REST_NOTE = 'zeroloop.dev/at-rest';
/** Raise it when a pass comes to treat the same objects differently, so that no earlier note is believed. */
const RULES = 1;

/** The namespace is `""` for a cluster-scoped kind. */
export type Read = [apiVersion: string, kind: string, plural: string, namespace: string, name: string];

export interface Note {
  reads: Read[];
  /** The fields of an object's `status` that a pass can see. Absent: all. */
  statusFields?: string[] | undefined;
  digest: string;
}

export interface Seen {
  app: KubeObject;
  trackers: KubeObject[];
  /** In the order of `reads`. */
  objects: (KubeObject | undefined)[];
}

export function hasRunToTheEnd({ metadata, status }: KubeObject): boolean {
  if (!isRecord(status) || status.observedGeneration !== metadata.generation) return false;
  return status.status === 'running' || status.status === 'unhealthy';
}

export async function isAtRest(app: KubeObject, context: Context): Promise<boolean> {
  if (!hasRunToTheEnd(app)) return false;
  const { api } = context;
  const trackers = await api.list(ResourceTracker, { labels: ownerLabelsOf(app) });
  try {
    const note: Note = JSON.parse(holderOf(trackers)?.metadata.annotations?.[REST_NOTE] ?? '');
    const objects = await Promise.all(
      note.reads.map(([apiVersion, kind, plural, namespace, name]) =>
        api.get(defineKind({ apiVersion, kind, plural, namespaced: namespace !== '' }), { name, namespace }),
      ),
    );
    return digestOf({ app, trackers, objects }, note, context) === note.digest;
  } catch {
    // No note, a damaged one, or a read that fails: the whole pass knows what that means.
    return false;
  }
}

/** The newest of the trackers. */
export function holderOf(trackers: KubeObject[]): KubeObject | undefined {
  const generationOf = ({ spec }: KubeObject): number => Number(isRecord(spec) && spec.applicationGeneration) || 0;
  return trackers.toSorted((a, b) => generationOf(b) - generationOf(a))[0];
}

export function digestOf(seen: Seen, { reads, statusFields }: Omit<Note, 'digest'>, { setting }: Context): string {
  // Whether a Job that may expire has failed is noted whatever the definitions read.
  const objects = seen.objects.map((one) => one && essenceOf(one, one.kind === 'Job' ? undefined : statusFields));
  const own = [seen.app, ...seen.trackers].map((object) => essenceOf(object, undefined));
  const all = [RULES, setting(systemNamespace), setting(refObjectsScope), reads, statusFields, own, objects];
  return createHash('sha256').update(stringifyJson(all)).digest('hex').slice(0, 32);
}

/** Without what moves when nothing that matters does. */
function essenceOf({ apiVersion: _, kind, metadata, status, ...body }: KubeObject, fields?: string[]): unknown {
  // A short value could be guessed from its digest.
  if (kind === 'Secret') return [metadata.uid, metadata.resourceVersion];
  const { uid, generation, labels, annotations, finalizers, ownerReferences, deletionTimestamp } = metadata;
  const { [REST_NOTE]: _note, ...others } = annotations ?? {};
  const shown = fields && isRecord(status) ? fields.map((field) => status[field]) : status;
  return [uid, generation, labels, others, finalizers, ownerReferences, deletionTimestamp, body, shown];
}
