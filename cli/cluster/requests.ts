import { parseAllDocuments } from 'yaml';
import { ApiError } from '../../shared/api/errors.ts';
import { parseJson, stringifyJson } from '../../shared/api/json.ts';
import type { KubeObject } from '../../shared/api/kind.ts';
import type { Connection, HttpCall } from '../../shared/connection/connection.ts';

const TIMEOUT_MS = 60_000;

/** YAML text with any number of documents, or objects. */
export type Manifests = string | object | object[];

export interface ApplyOptions {
  /** Validates and admits, but stores nothing. */
  dryRun?: boolean;
}

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

interface Resource {
  name: string;
  kind: string;
  namespaced: boolean;
}

/** One JSON request. Throws an `ApiError` unless the server accepts it. */
export async function request<T>(
  connection: Connection,
  method: HttpCall['method'],
  path: string,
  body?: object,
  contentType = 'application/json',
): Promise<T> {
  const answer = await connection.send({
    method,
    path,
    headers: { accept: 'application/json', ...(body && { 'content-type': contentType }) },
    body: body && stringifyJson(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (answer.status < 300) return parseJson(answer.body) as T;
  const status = answer.body.startsWith('{') ? JSON.parse(answer.body) : { message: `${path}: ${answer.body.trim()}` };
  throw new ApiError(answer.status, status);
}

export function parseManifests(manifests: Manifests): Manifest[] {
  const objects = typeof manifests === 'string' ? parseYaml(manifests) : [manifests].flat();
  return (objects as Partial<Manifest>[]).map((object, index) => {
    if (!object.apiVersion || !object.kind || !object.metadata?.name) {
      throw new Error(`manifest ${index + 1} needs apiVersion, kind and metadata.name`);
    }
    return object as Manifest;
  });
}

/** As `kubectl apply --server-side --force-conflicts`: in order, and a field that the schema lacks is an error. */
export async function apply(
  connection: Connection,
  manifests: Manifests,
  { dryRun }: ApplyOptions = {},
): Promise<KubeObject[]> {
  const query = `fieldManager=zeroloop-apply&force=true&fieldValidation=Strict${dryRun ? '&dryRun=All' : ''}`;
  const applied: KubeObject[] = [];
  for (const object of parseManifests(manifests)) {
    const path = `${await pathOf(connection, object)}?${query}`;
    applied.push(await request(connection, 'PATCH', path, object, 'application/apply-patch+yaml'));
  }
  return applied;
}

async function pathOf(connection: Connection, { apiVersion, kind, metadata }: Manifest): Promise<string> {
  const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const { resources } = await request<{ resources: Resource[] }>(connection, 'GET', base).catch((error: unknown) => {
    if (error instanceof ApiError && error.code === 404) return { resources: [] };
    throw error;
  });
  const resource = resources.find((candidate) => candidate.kind === kind && !candidate.name.includes('/'));
  if (!resource) throw new Error(`the cluster does not serve ${kind} in ${apiVersion}; is its CRD installed?`);
  const scope = resource.namespaced ? `/namespaces/${encodeURIComponent(metadata.namespace ?? 'default')}` : '';
  return `${base}${scope}/${resource.name}/${encodeURIComponent(metadata.name)}`;
}

/** Kubernetes reads YAML 1.1's `yes` and `0644` as kubectl does, but leaves dates as text. */
export function parseYaml(text: string): unknown[] {
  const documents = parseAllDocuments(text, {
    version: '1.1',
    intAsBigInt: true,
    customTags: (tags) => tags.filter((tag) => typeof tag === 'string' || !isDateOrClockTag(tag)),
  });
  return documents.flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS({ reviver: (_key, value) => (isSmallBigInt(value) ? Number(value) : value) }) ?? [];
  });
}

function isDateOrClockTag({ tag, format }: { tag: string; format?: string }): boolean {
  return tag.endsWith(':timestamp') || format === 'TIME';
}

function isSmallBigInt(value: unknown): boolean {
  return typeof value === 'bigint' && Number.isSafeInteger(Number(value));
}
