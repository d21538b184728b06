import type { V1Status } from '@kubernetes/client-node';
import type { Connection, HttpAnswer, HttpCall } from '../connection/connection.ts';
import { ApiError, messageOf } from './errors.ts';
import { isRecord, parseJson, stringifyJson } from './json.ts';
import type { KindNames } from './kind.ts';
import { isPathSegment } from './names.ts';

export interface ApiRequest {
  verb: 'get' | 'list' | 'create' | 'patch' | 'apply' | 'delete';
  kind: KindNames;
  namespace?: string | undefined;
  /** Set for everything but a list. */
  name?: string | undefined;
  subresource?: 'status' | undefined;
  query?: Record<string, string | undefined>;
  body?: object;
  /** For a list: leave out all but each item's metadata. */
  metadataOnly?: boolean | undefined;
}

/** The one door to a cluster. Resolves to the answer's body, or rejects, with an `ApiError` if the server refused. */
export interface Cluster {
  request(request: ApiRequest, signal?: AbortSignal): Promise<unknown>;
  /** Reads what the server says of itself, such as `/apis/apps/v1`. */
  describe(path: string, signal?: AbortSignal): Promise<unknown>;
}

const METHODS: Record<ApiRequest['verb'], HttpCall['method']> = {
  get: 'GET',
  list: 'GET',
  create: 'POST',
  patch: 'PATCH',
  apply: 'PATCH',
  delete: 'DELETE',
};
const CONTENT_TYPES: Partial<Record<ApiRequest['verb'], string>> = {
  patch: 'application/merge-patch+json',
  apply: 'application/apply-patch+yaml',
};
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

export function httpCluster(connection: Connection): Cluster {
  async function exchange(call: HttpCall, refuse: (code: number, status: V1Status) => ApiError): Promise<unknown> {
    let answer: HttpAnswer;
    try {
      answer = await connection.send(call);
    } catch (error) {
      call.signal?.throwIfAborted();
      throw new Error(`cannot reach the API server: ${messageOf(error)}`);
    }
    const body = parseOrUndefined(answer.body);
    if (answer.status < 300 && isRecord(body)) return body;
    throw refuse(answer.status < 300 ? 502 : answer.status, isRecord(body) && body.kind === 'Status' ? body : {});
  }
  return {
    request: async (request, signal) =>
      exchange({ ...toHttp(request), signal }, (code, status) => refusal(request, code, status)),
    describe: (path, signal) =>
      exchange(
        { method: 'GET', path, headers: { accept: 'application/json' }, signal },
        (code, status) => new ApiError(code, status),
      ),
  };
}

export function pathOf({ verb, kind, namespace, name, subresource }: ApiRequest): string {
  const segments = [kind.apiVersion.includes('/') ? 'apis' : 'api', ...kind.apiVersion.split('/', 2)];
  if (kind.namespaced && (namespace || verb !== 'list')) segments.push('namespaces', namespace ?? '');
  segments.push(kind.plural);
  if (verb !== 'list' && verb !== 'create') segments.push(name ?? '');
  if (subresource) segments.push(subresource);
  if (!segments.every(isPathSegment)) {
    const where = kind.namespaced ? ` in namespace ${JSON.stringify(namespace ?? '')}` : '';
    const message = `no ${kind.kind} can be named ${JSON.stringify(name ?? '')}${where}`;
    throw new ApiError(400, { reason: 'BadRequest', message });
  }
  return `/${segments.map(encodeURIComponent).join('/')}`;
}

function toHttp(request: ApiRequest): HttpCall {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(request.query ?? {})) if (value) query.set(name, value);
  const headers: Record<string, string> = { accept: request.metadataOnly ? METADATA_LIST : 'application/json' };
  if (request.body) headers['content-type'] = CONTENT_TYPES[request.verb] ?? 'application/json';
  return {
    method: METHODS[request.verb],
    path: pathOf(request) + (query.size > 0 ? `?${query}` : ''),
    headers,
    body: request.body && stringifyJson(request.body),
  };
}

/** A parser's error would quote the body. */
function parseOrUndefined(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function refusal({ verb, kind }: ApiRequest, code: number, status: V1Status): ApiError {
  if (code === 404 && !status.details?.name) {
    const message = `the API server does not serve ${kind.plural} in ${kind.apiVersion}; is the CRD installed?`;
    return new ApiError(code, { reason: 'NotFound', message });
  }
  const message = status.message ?? `the API server answered ${code}, not in JSON, to ${verb} ${kind.plural}`;
  if (kind.kind === 'Secret' && ([400, 422, 500].includes(code) || /denied (the )?request/.test(message))) {
    // These refusals can quote the object that was sent, or the one that is stored.
    const fields = (status.details?.causes ?? []).map((cause) => cause.field).filter(Boolean);
    const gist = [message.split(/[:({]/, 1)[0]?.trim(), fields.join(', ')].filter(Boolean).join(': ');
    return new ApiError(code, { reason: status.reason, message: `${gist} (the rest may hold Secret data)` });
  }
  return new ApiError(code, { ...status, message });
}
