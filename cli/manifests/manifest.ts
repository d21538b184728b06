export const DEFAULT_NAMESPACE = 'zeroloop';

/** The name of the one Broker and of the one ApiServerSource. */
export const SHARED_NAME = 'zeroloop';

export interface InstallOptions {
  namespace: string;
  image: string;
  /** The function's objects are in another cluster, and a relay wakes it in place of the ApiServerSource. */
  relayed?: boolean;
  /** The function's settings. */
  env?: Record<string, string>;
  /** By a kubeconfig's variable, the Secret that holds it. */
  secrets?: Record<string, string>;
  /** What `env` comes to, where other objects have to agree with it. */
  instance?: string;
  deadlineSeconds?: number;
  sweepSchedule?: string;
}

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  [field: string]: unknown;
}

export const COMPONENT_LABEL = 'app.kubernetes.io/component';

/** `component` is a function's name; what all functions share has none. */
export function labelsOf(component?: string): Record<string, string> {
  return { 'app.kubernetes.io/part-of': 'zeroloop', ...(component && { [COMPONENT_LABEL]: component }) };
}

export function metadataOf(name: string, namespace: string, component?: string): Manifest['metadata'] {
  return { name, namespace, labels: labelsOf(component) };
}

export const BROKER_SINK = { ref: { apiVersion: 'eventing.knative.dev/v1', kind: 'Broker', name: SHARED_NAME } };

/** Runs one bundle of the image, within the `restricted` Pod Security Standard. */
export function containerOf(image: string, bundle: string): Record<string, unknown> {
  return {
    image,
    command: ['node', `dist/${bundle}.js`],
    resources: { requests: { cpu: '100m', memory: '96Mi' }, limits: { memory: '512Mi' } },
    securityContext: {
      runAsNonRoot: true,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
}
