import type { Client } from '../../shared/api/client.ts';
import type { Cluster } from '../../shared/api/cluster.ts';
import { isRecord, isSameJson, parseJson, stringifyJson } from '../../shared/api/json.ts';
import { type KubeObject, type ObjectRef, refTo } from '../../shared/api/kind.ts';
import type { Input } from './files.ts';
import { merged, patchBetween } from './merge.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const AS_KUBECTL = { fieldManager: 'kubectl-client-side-apply', fieldValidation: 'Strict' };
/** An exported object has these, but they say nothing of what is wanted. */
const EXPORTED = {
  uid: null,
  resourceVersion: null,
  generation: null,
  creationTimestamp: null,
  managedFields: null,
  annotations: { [LAST_APPLIED]: null },
};

/** As `kubectl apply`: sets what the file has, and removes what only the file applied before it had. */
export async function lay(api: Client, cluster: Cluster, { object }: Input, fallback: string): Promise<ObjectRef> {
  const kind = await api.discover(object);
  if (!kind)
    throw new Error(`the cluster does not serve ${object.kind} in ${object.apiVersion}; is its CRD installed?`);
  const { name } = object.metadata;
  const namespace = kind.namespaced ? object.metadata.namespace || fallback : undefined;
  const wanted = merged(object, { metadata: { ...EXPORTED, namespace: namespace ?? null } });
  const live = await api.get(kind, { name, namespace });
  const last = lastApplied(live);
  const text = isSameJson(last, wanted) ? live?.metadata.annotations?.[LAST_APPLIED] : `${stringifyJson(wanted)}\n`;
  const stamped = merged(wanted, { metadata: { annotations: { [LAST_APPLIED]: text } } });
  const body = live ? patchBetween(last, stamped, { whole: true }) : stamped;
  await cluster.request({ verb: live ? 'patch' : 'create', kind, namespace, name, body, query: AS_KUBECTL });
  return refTo(kind, { name, namespace });
}

function lastApplied(live: KubeObject | undefined): object {
  try {
    const last = parseJson(live?.metadata.annotations?.[LAST_APPLIED] ?? '{}');
    return isRecord(last) ? merged(last, { metadata: EXPORTED }) : {};
  } catch {
    return {};
  }
}
