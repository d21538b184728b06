import jsonPatch from 'fast-json-patch';
import type { Manifest } from './manifest.ts';
import { MOUNT_PATH, oidcComponent, VOLUME } from './oidc.ts';

interface PodSpec {
  containers: { volumeMounts?: object[] }[];
  volumes?: object[];
}

/** One function's manifests, as Kustomize would leave them after the oidc component. */
export function withOidc(manifests: Manifest[], name: string, namespace: string): Manifest[] {
  const { patches, values } = oidcComponent([name], namespace);
  return manifests.map((original) => {
    const manifest = structuredClone(original);
    const own = patches.filter(({ target }) => target.kind === manifest.kind && target.name === manifest.metadata.name);
    for (const { operations } of own) jsonPatch.applyPatch(manifest, operations);
    if (manifest.kind !== 'Service') return manifest;
    const pod = (manifest.spec as { template: { spec: PodSpec } }).template.spec;
    pod.volumes = [...(pod.volumes ?? []), { name: VOLUME, projected: values.projected }];
    for (const container of pod.containers) {
      container.volumeMounts = [...(container.volumeMounts ?? []), { name: VOLUME, mountPath: MOUNT_PATH }];
    }
    return manifest;
  });
}
