import type { FunctionDefinition } from '../../shared/function.ts';
import { permissionsOf } from '../../shared/permissions.ts';
import { containerOf, type InstallOptions, labelsOf, type Manifest, metadataOf } from './manifest.ts';
import { OBJECTS_KUBECONFIG, podSettingsOf } from './pod-settings.ts';
import { grant, objectsRbacOf } from './rbac.ts';

const PORT = 8080;

/** Those of a function's settings that its relay reads. */
export const RELAY_SETTINGS = ['K_SINK', 'ZEROLOOP_INSTANCE', 'ZEROLOOP_WATCH_NAMESPACES'];

export function relayDeployment(definition: FunctionDefinition, options: InstallOptions): Manifest {
  const { name } = definition;
  const { namespace, image } = options;
  const objects = options.secrets?.[OBJECTS_KUBECONFIG];
  const { env, volumeMounts, volumes } = podSettingsOf(definition, {
    ...options,
    env: Object.fromEntries(Object.entries(options.env ?? {}).filter(([name]) => RELAY_SETTINGS.includes(name))),
    secrets: objects ? { [OBJECTS_KUBECONFIG]: objects } : {},
  });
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
              env,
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
 * For the cluster that holds the objects: one account, with the function's role and the relay's. Where one
 * namespace will do, these name none, so that `kubectl apply -n` confines them to it.
 */
export function remoteRbacOf(
  definition: FunctionDefinition,
  { namespace, env = {} }: Pick<InstallOptions, 'namespace' | 'env'>,
): Manifest[] {
  const { name } = definition;
  const within = fitsOneNamespace(definition) ? namespace : undefined;
  const manifests = [
    ...objectsRbacOf(definition, { namespace, env, ...(within && { within }) }),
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

function fitsOneNamespace({ for: own, watches = [], permissions = [], workloads }: FunctionDefinition): boolean {
  const rights = permissions.filter((right) => !right.in);
  const kinds = [own, ...[...watches, ...rights].map(({ kind }) => kind)];
  const writesWorkloads = workloads !== undefined && !workloads.in;
  return !writesWorkloads && kinds.every((kind) => kind.namespaced) && !rights.some((right) => right.namespace);
}
