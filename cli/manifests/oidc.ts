// What an install needs when Knative's `authentication-oidc` is on, as changes to the manifests of its functions.
import { INSTALL_ACCOUNT } from './install-job.ts';
import { labelsOf, SHARED_NAME } from './manifest.ts';

export const VOLUME = 'oidc-token';
export const MOUNT_PATH = '/var/run/secrets/zeroloop';
const TOKEN_FILE = `${MOUNT_PATH}/token`;
const POD = '/spec/template/spec';
const SERVICE = { group: 'serving.knative.dev', kind: 'Service' };
/** Beyond this, Knative puts a hash in the name of a Trigger's account. */
const LONGEST_NAME = 29;

interface Patch {
  target: Record<string, string>;
  operations: { op: 'add'; path: string; value: unknown }[];
}

export interface OidcComponent {
  /** A patch whose target is not in the install does nothing. */
  patches: Patch[];
  /** The source of `replacements`. It is never applied. */
  values: { projected: object };
  replacements: object[];
}

export function oidcComponent(names: string[], namespace: string): OidcComponent {
  const brokerAudience = `eventing.knative.dev/broker/${namespace}/${SHARED_NAME}`;
  const values = {
    apiVersion: 'zeroloop.dev/v1',
    kind: 'KustomizeValues',
    metadata: { name: 'oidc', annotations: { 'config.kubernetes.io/local-config': 'true' } },
    mountPath: MOUNT_PATH,
    projected: projectedToken(brokerAudience),
  };
  // A patch cannot append to a list that may be absent, and a relayed function already has volumes.
  const select = {
    ...SERVICE,
    labelSelector: Object.entries(labelsOf())
      .map((label) => label.join('='))
      .join(),
  };
  const replacement = (fieldPath: string, path: string): object => ({
    source: { kind: values.kind, name: values.metadata.name, fieldPath },
    targets: [{ select, fieldPaths: [`spec.template.spec.${path}`], options: { create: true } }],
  });
  return {
    patches: names.flatMap((name) => patchesOf(name, namespace, brokerAudience)),
    values,
    replacements: [
      replacement('projected', `volumes.[name=${VOLUME}].projected`),
      replacement('mountPath', `containers.0.volumeMounts.[name=${VOLUME}].mountPath`),
    ],
  };
}

function patchesOf(name: string, namespace: string, brokerAudience: string): Patch[] {
  if (name.length > LONGEST_NAME) throw new Error(`${name}: for OIDC, a name has at most ${LONGEST_NAME} characters`);
  // One each, so that a token sent to one function is of no use at another.
  const audience = `serving.knative.dev/service/${namespace}/${name}`;
  const accounts = [`${name}-oidc-eventing.knative.dev-trigger`, INSTALL_ACCOUNT];
  const env = {
    ZEROLOOP_OIDC_AUDIENCE: audience,
    ZEROLOOP_OIDC_SUBJECTS: accounts.map((account) => `system:serviceaccount:${namespace}:${account}`).join(),
    ZEROLOOP_SINK_AUDIENCE: brokerAudience,
    ZEROLOOP_SINK_TOKEN_FILE: TOKEN_FILE,
  };
  const patch = (target: Patch['target'], ...additions: [string, unknown][]): Patch => ({
    target,
    operations: additions.map(([path, value]) => ({ op: 'add', path, value })),
  });
  return [
    patch(
      { ...SERVICE, name },
      ...Object.entries(env).map(([name, value]): [string, unknown] => [`${POD}/containers/0/env/-`, { name, value }]),
    ),
    patch({ kind: 'Trigger', name }, ['/spec/subscriber/audience', audience]),
    patch({ kind: 'ClusterRole', name: `${namespace}:${name}` }, [
      '/rules/-',
      { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
    ]),
    patch(
      { kind: 'Job', name: `${name}-install` },
      [`${POD}/volumes`, [{ name: VOLUME, projected: projectedToken(audience) }]],
      [`${POD}/containers/0/volumeMounts`, [{ name: VOLUME, mountPath: MOUNT_PATH, readOnly: true }]],
      [`${POD}/containers/0/args/-`, `--token-file=${TOKEN_FILE}`],
    ),
    // A Job cannot be changed, and this gives it a new name.
    patch({ kind: 'ConfigMap', name: `${name}-install` }, ['/data/oidc', audience]),
  ];
}

function projectedToken(audience: string): object {
  return { sources: [{ serviceAccountToken: { audience, path: 'token', expirationSeconds: 3600 } }] };
}
