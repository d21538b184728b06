export const DEFAULT_NAMESPACE = 'zeroloop';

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

/** `component` is a function's name; what all functions share has none. */
export function labelsOf(component?: string): Record<string, string> {
  return { 'app.kubernetes.io/part-of': 'zeroloop', ...(component && { 'app.kubernetes.io/component': component }) };
}
