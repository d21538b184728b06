import type { FunctionDefinition } from '../../shared/function.ts';
import { permissionsOf } from '../../shared/permissions.ts';
import { brokerUrl } from './base.ts';
import { containerOf, type InstallOptions, labelsOf, type Manifest, metadataOf } from './manifest.ts';
import { grant, objectsRbacOf } from './rbac.ts';

const MOUNT_PATH = '/etc/zeroloop/objects';
const PORT = 8080;

/** What a pod needs to reach the cluster that holds the function's objects. */
export interface ObjectsAccess {
  env: object[];
  volumeMounts: object[];
  volumes: object[];
}

/** From the Secret `<function>-objects`, so that the relay and the function cannot disagree. */
export function objectsAccessOf(definition: FunctionDefinition): ObjectsAccess {
  const secret = `${definition.name}-objects`;
  const namespaces = {
    name: 'ZEROLOOP_WATCH_NAMESPACES',
    valueFrom: { secretKeyRef: { name: secret, key: 'namespaces' } },
  };
  return {
    env: [
      { name: 'ZEROLOOP_OBJECTS_KUBECONFIG', value: `${MOUNT_PATH}/kubeconfig` },
      ...(definition.for.namespaced ? [namespaces] : []),
    ],
    volumeMounts: [{ name: 'objects', mountPath: MOUNT_PATH, readOnly: true }],
    volumes: [{ name: 'objects', secret: { secretName: secret } }],
  };
}

export function relayDeployment(definition: FunctionDefinition, { namespace, image }: InstallOptions): Manifest {
  const { name } = definition;
  const { env, volumeMounts, volumes } = objectsAccessOf(definition);
  const labels = { ...labelsOf(name), 'app.kubernetes.io/name': 'relay' };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: metadataOf(`${name}-relay`, namespace, name),
    spec: {
      replicas: 1,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          // It never calls the cluster that it runs in.
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          containers: [
            {
              name: 'relay',
              ...containerOf(image, 'relay'),
              // This pod is always on, and nearly always idle.
              resources: { requests: { cpu: '10m', memory: '96Mi' }, limits: { memory: '512Mi' } },
              args: [name],
              env: [{ name: 'K_SINK', value: brokerUrl(namespace) }, ...env],
              volumeMounts,
              readinessProbe: { httpGet: { path: '/health/readiness', port: PORT } },
              livenessProbe: { httpGet: { path: '/health/liveness', port: PORT }, timeoutSeconds: 5 },
            },
          ],
          volumes,
        },
      },
    },
  };
}

/**
 * For the cluster that holds the objects: one account, with the function's role and the relay's. Where the objects
 * have namespaces, these name none, so that `kubectl apply -n` confines them to one.
 */
export function remoteRbacOf(definition: FunctionDefinition, { namespace }: InstallOptions): Manifest[] {
  const { name } = definition;
  const within = definition.for.namespaced ? namespace : undefined;
  const manifests = [
    ...objectsRbacOf(definition, { namespace, ...(within && { within }) }),
    ...grant({
      scope: within ? 'Role' : 'ClusterRole',
      name: `${namespace}:${name}:relay`,
      rules: permissionsOf(definition).source,
      account: name,
      namespace,
      component: name,
    }),
  ];
  if (!within) return [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, ...manifests];
  return manifests.map((manifest) => ({
    ...manifest,
    metadata: { name: manifest.metadata.name, labels: labelsOf(name) },
    ...(manifest.kind === 'RoleBinding' && { subjects: [{ kind: 'ServiceAccount', name }] }),
  }));
}
