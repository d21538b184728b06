import { isRecord, type KubeObject } from 'zeroloop';
import type { Manifest } from '../model.ts';

/** People use the scale subresource too, so the manager's name decides. The first two run HorizontalPodAutoscalers. */
const AUTOSCALERS = /^(kube-controller-manager|k3s)$|^keda|autoscaler/;

/** With the live `spec.replicas` if an autoscaler set them, unless the manifest asks for another number than it did. */
export function withAutoscaledReplicas(original: Manifest | undefined, manifest: Manifest, live: KubeObject): Manifest {
  if (!isRecord(manifest.spec) || !isAutoscaled(live)) return manifest;
  const wanted = replicasOf(manifest);
  if (original && wanted !== undefined && wanted !== replicasOf(original)) return manifest;
  return { ...manifest, spec: { ...manifest.spec, replicas: replicasOf(live) } };
}

function isAutoscaled({ metadata }: KubeObject): boolean {
  return (metadata.managedFields ?? []).some(({ manager = '', subresource, fieldsV1 }) => {
    const spec = isRecord(fieldsV1) && fieldsV1['f:spec'];
    return subresource === 'scale' && AUTOSCALERS.test(manager) && isRecord(spec) && 'f:replicas' in spec;
  });
}

function replicasOf({ spec }: Manifest | KubeObject): unknown {
  return isRecord(spec) ? spec.replicas : undefined;
}
