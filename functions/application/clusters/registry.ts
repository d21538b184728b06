// A cluster is registered by a Secret of its name in the system namespace, as `vela cluster join` writes it.
import { type ClusterAccess, defineKind, isRecord, type KubeObject, type Setting } from 'zeroloop';
import * as z from 'zod/mini';
import { ApplicationError, type ClusterVersion } from '../model.ts';

export const Secret = defineKind({ apiVersion: 'v1', kind: 'Secret', plural: 'secrets', namespaced: true });
export const CREDENTIAL_TYPE = 'cluster.core.oam.dev/cluster-credential-type';
const ENDPOINT_TYPE = 'cluster.core.oam.dev/cluster-endpoint-type';
const VERSION = 'cluster.core.oam.dev/cluster-version';

export const allowInsecure: Setting<'true' | 'false' | undefined> = {
  variable: 'ZEROLOOP_APPLICATION_ALLOW_INSECURE_CLUSTERS',
  schema: z.optional(z.enum(['true', 'false'])),
};

export class UnknownCluster extends ApplicationError {}

export function accessOf({ metadata: { labels = {} }, data }: KubeObject, isInsecureAllowed: boolean): ClusterAccess {
  const optional = (key: string): string | undefined => {
    const value = isRecord(data) ? data[key] : undefined;
    return (typeof value === 'string' && Buffer.from(value, 'base64').toString().trim()) || undefined;
  };
  const required = (key: string): string => {
    const value = optional(key);
    if (!value) throw new Error(`its Secret has no key ${key}`);
    return value;
  };

  const { [CREDENTIAL_TYPE]: credential, [ENDPOINT_TYPE]: endpoint = 'Const' } = labels;
  if (endpoint !== 'Const') throw new Error(`the endpoint type ${endpoint} is not supported`);
  if (credential !== 'ServiceAccountToken' && credential !== 'X509Certificate') {
    throw new Error(`the credential type ${credential} is not supported`);
  }
  const server = required('endpoint');
  const ca = optional('ca.crt') ?? optional('ca');
  if (!ca && !isInsecureAllowed) {
    throw new Error(`its Secret has no ca.crt; add one, or set ${allowInsecure.variable}=true`);
  }
  const user =
    credential === 'X509Certificate'
      ? { cert: required('tls.crt'), key: required('tls.key') }
      : { token: required('token') };
  return { server, ca, insecure: !ca, proxyUrl: optional('proxy-url'), ...user };
}

export function recordedVersionOf({ metadata }: KubeObject): ClusterVersion | undefined {
  try {
    const version = toVersion(JSON.parse(metadata.annotations?.[VERSION] ?? ''));
    return version.major ? version : undefined;
  } catch {
    return undefined;
  }
}

export function toVersion(stated: Partial<Record<keyof ClusterVersion, string>>): ClusterVersion {
  const { major = '', minor = '', gitVersion = '', platform = '' } = stated;
  return { major, minor: Number.parseInt(minor, 10) || 0, gitVersion, platform };
}
