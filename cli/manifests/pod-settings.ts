import type { FunctionDefinition } from '../../shared/function.ts';
import { brokerUrl } from './base.ts';
import type { InstallOptions } from './manifest.ts';

export const OBJECTS_KUBECONFIG = 'ZEROLOOP_OBJECTS_KUBECONFIG';

export interface PodSettings {
  env: object[];
  volumeMounts: object[];
  volumes: object[];
}

/** `spoke` for ZEROLOOP_SPOKE_KUBECONFIG. */
export function clusterName(variable: string): string {
  const words = variable.replace(/^ZEROLOOP_|_?KUBECONFIG$/g, '').match(/[a-z0-9]+/gi) ?? ['other'];
  return words.join('-').toLowerCase();
}

/** A pod's variables, and the Secrets that hold its kubeconfigs. */
export function podSettingsOf(definition: FunctionDefinition, options: InstallOptions): PodSettings {
  const { namespace, relayed, env = {} } = options;
  const secrets = { ...(relayed && { [OBJECTS_KUBECONFIG]: `${definition.name}-objects` }), ...options.secrets };
  const mounts = Object.entries(secrets).map(([variable, secretName]) => {
    const name = clusterName(variable);
    return { variable, secretName, name, mountPath: `/etc/zeroloop/${name}` };
  });
  const scope = {
    name: 'ZEROLOOP_WATCH_NAMESPACES',
    valueFrom: { secretKeyRef: { name: secrets[OBJECTS_KUBECONFIG], key: 'namespaces' } },
  };
  return {
    env: [
      // Kubernetes would expand `$(NAME)`, and reads `$$` as one dollar sign.
      ...Object.entries({ K_SINK: brokerUrl(namespace), ...env }).map(([name, text]) => ({
        name,
        value: text.replaceAll('$', () => '$$'),
      })),
      ...mounts.map(({ variable, mountPath }) => ({ name: variable, value: `${mountPath}/kubeconfig` })),
      ...(isScopedBySecret(definition, options) ? [scope] : []),
    ],
    volumeMounts: mounts.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true })),
    volumes: mounts.map(({ name, secretName }) => ({ name, secret: { secretName } })),
  };
}

/** Rights in another cluster go by namespace, so the Secret with the credentials names the namespaces too. */
export function isScopedBySecret(definition: FunctionDefinition, { relayed, env }: InstallOptions): boolean {
  return Boolean(relayed) && definition.for.namespaced && env?.ZEROLOOP_WATCH_NAMESPACES === undefined;
}
