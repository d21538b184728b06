// Which lists of Kubernetes' own kinds merge by a key. A test compares this with the API server's OpenAPI document.
import { groupOf } from 'zeroloop';

/** The list is a set of scalars. */
export const BY_VALUE = '';

const CORE_GROUPS = ['', 'apps', 'autoscaling', 'batch', 'policy'];
const K8S_IO_GROUPS =
  /^(admissionregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io$/;

/** By how a list's path ends. A path starts with the kind, and has no list positions. */
const MERGE_KEYS: [RegExp, string][] = [
  [/\.spec\.(containers|initContainers|ephemeralContainers)$/, 'name'],
  [/\.spec\.(volumes|imagePullSecrets|resourceClaims|schedulingGates)$/, 'name'],
  [/\.spec\.hostAliases$/, 'ip'],
  [/\.spec\.topologySpreadConstraints$/, 'topologyKey'],
  [/ontainers\.env$/, 'name'],
  [/ontainers\.ports$/, 'containerPort'],
  [/ontainers\.volumeMounts$/, 'mountPath'],
  [/ontainers\.volumeDevices$/, 'devicePath'],
  [/^Service\.spec\.ports$/, 'port'],
  [/^ServiceAccount\.secrets$|^CSINode\.spec\.drivers$/, 'name'],
  [/\.(webhooks|matchConditions)$|^ValidatingAdmissionPolicy\.spec\.variables$/, 'name'],
  [/\.metadata\.ownerReferences$/, 'uid'],
  [/\.metadata\.finalizers$|^Node\.spec\.podCIDRs$/, BY_VALUE],
];

/** Structs whose fields exclude each other, so that a change drops those that the manifest does not name. */
const UNIONS = /^Deployment\.spec\.strategy$|\.spec\.(volumes|resourceClaims)$/;

export function isBuiltIn(apiVersion: string): boolean {
  const group = groupOf(apiVersion);
  return CORE_GROUPS.includes(group) || K8S_IO_GROUPS.test(group);
}

/** `undefined` for a list that is replaced whole. */
export function mergeKeyAt(path: string): string | undefined {
  return MERGE_KEYS.find(([pattern]) => pattern.test(path))?.[1];
}

export function isUnionAt(path: string): boolean {
  return UNIONS.test(path);
}
