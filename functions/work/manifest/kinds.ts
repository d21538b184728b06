// What servers and controllers write into particular kinds, outside `status`. Plain defaults stay: they do no harm.
import { isRecord } from 'zeroloop';
import { choseSpecField, type Origin } from './origin.ts';
import { remove, removeItems, removeKeys, type Tree, treeAt, treesOf } from './tree.ts';

/** Changes the copy that it is given, whose metadata is not yet cleaned. */
type Cleaner = (object: Tree, origin: Origin) => void;

const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];
const JOB_LABELS = [...JOB_UID_LABELS, 'job-name', 'batch.kubernetes.io/job-name'];
const TOKEN_ACCOUNT_UID = 'kubernetes.io/service-account.uid';
const CA_INJECTION = /^cert-manager\.io\/inject-|^service\.beta\.openshift\.io\/inject-cabundle$/;

/** By `<group>/<kind>`. */
export const CLEANERS = new Map<string, Cleaner>([
  ['/Namespace', cleanNamespace],
  ['/PersistentVolume', cleanVolume],
  ['/PersistentVolumeClaim', cleanClaim],
  ['/Pod', cleanPod],
  ['/Secret', cleanSecret],
  ['/Service', cleanService],
  ['/ServiceAccount', cleanServiceAccount],
  ['admissionregistration.k8s.io/MutatingWebhookConfiguration', cleanInjectedCa],
  ['admissionregistration.k8s.io/ValidatingWebhookConfiguration', cleanInjectedCa],
  ['apiextensions.k8s.io/CustomResourceDefinition', cleanInjectedCa],
  ['apiregistration.k8s.io/APIService', cleanInjectedCa],
  ['apps/StatefulSet', cleanStatefulSet],
  ['batch/Job', cleanJob],
  ['rbac.authorization.k8s.io/ClusterRole', cleanClusterRole],
]);

function cleanNamespace(namespace: Tree, { isExport }: Origin): void {
  if (!isExport) return;
  removeKeys(treeAt(namespace, 'metadata'), 'labels', ['kubernetes.io/metadata.name']);
  removeItems(treeAt(namespace, 'spec'), 'finalizers', (finalizer) => finalizer === 'kubernetes');
}

/** The claim's name stays, so that no other claim can take the volume's data. */
function cleanVolume(volume: Tree): void {
  remove(treeAt(volume, 'spec', 'claimRef'), ['uid', 'resourceVersion']);
}

function cleanClaim(claim: Tree): void {
  if (treeAt(claim, 'metadata', 'annotations')['pv.kubernetes.io/bound-by-controller']) {
    delete treeAt(claim, 'spec').volumeName;
  }
}

function cleanPod(pod: Tree, origin: Origin): void {
  if (!origin.isExport) return;
  const spec = treeAt(pod, 'spec');
  if (!choseSpecField(origin, 'nodeName')) delete spec.nodeName;
  // Admission works out the first three and refuses other values. The last cannot be created.
  remove(spec, ['priority', 'preemptionPolicy', 'overhead', 'ephemeralContainers']);
  const isTokenVolume = (item: unknown): boolean => /^kube-api-access-[a-z0-9]{5}$/.test(nameOf(item));
  removeItems(spec, 'volumes', isTokenVolume);
  for (const container of [...treesOf(spec.initContainers), ...treesOf(spec.containers)]) {
    removeItems(container, 'volumeMounts', isTokenVolume);
  }
  // With these, a controller on the spoke would adopt the pod and then delete it as one too many.
  removeKeys(treeAt(pod, 'metadata'), 'labels', ['pod-template-hash', 'controller-revision-hash', ...JOB_UID_LABELS]);
}

function cleanSecret(secret: Tree, { isExport }: Origin): void {
  const metadata = treeAt(secret, 'metadata');
  const isFilledIn = isExport || TOKEN_ACCOUNT_UID in treeAt(metadata, 'annotations');
  if (secret.type === 'kubernetes.io/service-account-token' && isFilledIn) {
    removeKeys(secret, 'data', ['token', 'ca.crt', 'namespace']);
    removeKeys(metadata, 'annotations', [TOKEN_ACCOUNT_UID]);
    removeKeys(metadata, 'labels', [
      'kubernetes.io/legacy-token-last-used',
      'kubernetes.io/legacy-token-invalid-since',
    ]);
  }
  foldStringData(secret);
}

/** The server stores `stringData` under `data`, where an apply would never remove a key that was dropped. */
function foldStringData(secret: Tree): void {
  const { data = {}, stringData } = secret;
  if (!isRecord(data) || !isRecord(stringData)) return;
  const encoded = Object.entries(stringData).flatMap(([key, text]): [string, string][] =>
    typeof text === 'string' ? [[key, Buffer.from(text).toString('base64')]] : [],
  );
  if (encoded.length > 0) secret.data = { ...data, ...Object.fromEntries(encoded) };
  for (const [key] of encoded) delete stringData[key];
  if (Object.keys(stringData).length === 0) delete secret.stringData;
}

function cleanService(service: Tree, origin: Origin): void {
  const spec = treeAt(service, 'spec');
  const chose = (field: string): boolean => choseSpecField(origin, field);
  if (spec.clusterIP !== 'None' && !chose('clusterIP') && !chose('clusterIPs')) {
    remove(spec, ['clusterIP', 'clusterIPs']);
  }
  for (const field of ['ipFamilies', 'healthCheckNodePort']) if (!chose(field)) delete spec[field];
  for (const port of treesOf(spec.ports)) if (!choseNodePort(origin, port)) delete port.nodePort;
}

function choseNodePort({ isExport, lastApplied, written }: Origin, port: Tree): boolean {
  if (!isExport || typeof port.port !== 'number' || typeof port.nodePort !== 'number') return true;
  if (treesOf(treeAt(lastApplied, 'spec').ports).some(({ nodePort }) => nodePort === port.nodePort)) return true;
  const key = `k:{"port":${port.port},"protocol":"${typeof port.protocol === 'string' ? port.protocol : 'TCP'}"}`;
  return written.some((fields) => 'f:nodePort' in treeAt(fields, 'f:spec', 'f:ports', key));
}

function cleanServiceAccount(account: Tree, { isExport }: Origin): void {
  if (!isExport) return;
  const name = nameOf(account.metadata);
  const isGenerated = (item: unknown): boolean =>
    nameOf(item).startsWith(name) && /^-(token|dockercfg)-[a-z0-9]{5}$/.test(nameOf(item).slice(name.length));
  for (const field of ['secrets', 'imagePullSecrets']) removeItems(account, field, isGenerated);
}

function cleanInjectedCa(object: Tree, { isExport }: Origin): void {
  const annotations = Object.keys(treeAt(object, 'metadata', 'annotations'));
  if (!isExport || !annotations.some((key) => CA_INJECTION.test(key))) return;
  const callers = [...treesOf(object.webhooks), treeAt(object, 'spec', 'conversion', 'webhook')];
  for (const caller of callers) delete treeAt(caller, 'clientConfig').caBundle;
  delete treeAt(object, 'spec').caBundle;
}

function cleanStatefulSet(set: Tree): void {
  for (const claim of treesOf(treeAt(set, 'spec').volumeClaimTemplates)) delete claim.status;
}

/** The server refuses a selector made from another Job's uid, so this holds even where the metadata was cut by hand. */
function cleanJob(job: Tree): void {
  const spec = treeAt(job, 'spec');
  const template = treeAt(spec, 'template', 'metadata');
  const labels = { ...treeAt(spec, 'selector', 'matchLabels'), ...treeAt(template, 'labels') };
  if (spec.manualSelector === true || !JOB_UID_LABELS.some((label) => label in labels)) return;
  delete spec.selector;
  for (const metadata of [template, treeAt(job, 'metadata')]) removeKeys(metadata, 'labels', JOB_LABELS);
}

/** The controller manager overwrites an aggregated role's rules, even the usual `rules: []`. */
function cleanClusterRole(role: Tree): void {
  if (isRecord(role.aggregationRule)) delete role.rules;
}

function nameOf(item: unknown): string {
  const { name } = treeAt(item);
  return typeof name === 'string' ? name : '';
}
