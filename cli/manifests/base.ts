import { installRbac } from './install-job.ts';
import { labelsOf, type Manifest, metadataOf, SHARED_NAME } from './manifest.ts';
import { SOURCE_ACCOUNT, serviceAccount } from './rbac.ts';
import { apiServerSource, type SourceResource } from './source.ts';

/** What all functions share. */
export function baseOf(resources: SourceResource[], namespace: string): Manifest[] {
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels: labelsOf() } },
    broker(namespace),
    serviceAccount(SOURCE_ACCOUNT, namespace),
    apiServerSource(resources, namespace),
    ...installRbac(namespace),
  ];
}

/** Known in advance for the Broker's class, which saves a SinkBinding and the second revision that it causes. */
export function brokerUrl(namespace: string): string {
  return `http://broker-ingress.knative-eventing.svc.cluster.local/${namespace}/${SHARED_NAME}`;
}

function broker(namespace: string): Manifest {
  return {
    apiVersion: 'eventing.knative.dev/v1',
    kind: 'Broker',
    metadata: {
      ...metadataOf(SHARED_NAME, namespace),
      annotations: {
        'eventing.knative.dev/broker.class': 'MTChannelBasedBroker',
        // Otherwise the source waits out every retry, and one failing object holds up all others of its kind.
        'messaging.knative.dev/async-handler': 'true',
      },
    },
  };
}
