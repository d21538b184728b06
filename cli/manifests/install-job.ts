import { containerOf, type InstallOptions, labelsOf, type Manifest, metadataOf } from './manifest.ts';
import { grant, serviceAccount } from './rbac.ts';

export const INSTALL_ACCOUNT = 'zeroloop.install';

/**
 * Sweeps once after an install or upgrade. A Job's template cannot be changed, so whoever emits this must add to its
 * name a hash of the template, image included.
 */
export function installJob(name: string, { namespace, image, relayed }: InstallOptions): Manifest {
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: metadataOf(`${name}-install`, namespace, name),
    spec: {
      // By then periodic sweeps have taken over.
      activeDeadlineSeconds: 3600,
      // Once it is gone any apply sweeps again, such as a rollback or a change of settings.
      ttlSecondsAfterFinished: 60,
      template: {
        metadata: { labels: labelsOf(name) },
        spec: {
          serviceAccountName: INSTALL_ACCOUNT,
          enableServiceLinks: false,
          restartPolicy: 'OnFailure',
          containers: [
            {
              name: 'sweep',
              ...containerOf(image, 'install-sweep'),
              args: [
                `--function=${name}`,
                `--url=http://${name}.${namespace}.svc.cluster.local`,
                ...(relayed ? ['--relayed'] : []),
              ],
            },
          ],
        },
      },
    },
  };
}

/** Lets the Jobs see whether what they wait for is Ready. */
export function installRbac(namespace: string): Manifest[] {
  return [
    serviceAccount(INSTALL_ACCOUNT, namespace),
    ...grant({
      scope: 'Role',
      name: INSTALL_ACCOUNT,
      account: INSTALL_ACCOUNT,
      namespace,
      rules: [
        { apiGroups: ['serving.knative.dev'], resources: ['services'], verbs: ['get'] },
        { apiGroups: ['eventing.knative.dev'], resources: ['triggers'], verbs: ['get'] },
        { apiGroups: ['sources.knative.dev'], resources: ['apiserversources'], verbs: ['get'] },
      ],
    }),
  ];
}
