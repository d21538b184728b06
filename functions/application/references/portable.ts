// Takes from an object what belongs to it alone, and would be wrong on a copy.
import { groupOf, isRecord, type NewObject } from 'zeroloop';

type Fields = Record<string, unknown>;

/** They say whose the source is, where it is, and what was last written to it. */
const BOOKKEEPING = [
  /^zeroloop\.dev\//,
  /^oam\.dev\/render-hash$/,
  /^(workload|trait)\.oam\.dev\//,
  /^app\.oam\.dev\/(name|namespace|cluster|component|appRevision|app-revision-hash|resourceType|shared-by)$/,
  /^app\.oam\.dev\/(last-applied-configuration|last-applied-time)$/,
  /^kubectl\.kubernetes\.io\/last-applied-configuration$/,
  /^deployment\.kubernetes\.io\/revision$/,
  /^deprecated\.daemonset\.template\.generation$/,
  /^(pv|volume|volume\.beta)\.kubernetes\.io\/(bind-completed|bound-by-controller|selected-node|storage-provisioner)$/,
  /^kubernetes\.io\/(metadata\.name|service-account\.uid)$/,
  /^(batch\.kubernetes\.io\/)?controller-uid$/,
];

/** What the cluster chose for the source, by group and kind. */
const WITHOUT_ALLOCATIONS = new Map<string, (spec: Fields) => Fields>([
  ['/Service', (spec) => (spec.clusterIP === 'None' ? spec : without(spec, 'clusterIP', 'clusterIPs'))],
  ['/PersistentVolumeClaim', (spec) => without(spec, 'volumeName')],
  ['/Pod', (spec) => without(spec, 'nodeName')],
  ['batch/Job', withoutJobSelector],
]);

export function portable(object: NewObject): NewObject {
  const { name, namespace, labels, annotations } = object.metadata;
  const clear = WITHOUT_ALLOCATIONS.get(`${groupOf(String(object.apiVersion))}/${object.kind}`);
  return {
    ...without(object, 'status'),
    ...(clear && isRecord(object.spec) && { spec: clear(object.spec) }),
    metadata: { name, ...(namespace && { namespace }), labels: usersOwn(labels), annotations: usersOwn(annotations) },
  };
}

function withoutJobSelector(spec: Fields): Fields {
  if (spec.manualSelector) return spec;
  const template = spec.template as Partial<NewObject> | undefined;
  const labels = without(usersOwn(template?.metadata?.labels), 'job-name', 'batch.kubernetes.io/job-name');
  return { ...without(spec, 'selector'), template: { ...template, metadata: { ...template?.metadata, labels } } };
}

function usersOwn(texts: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).filter(([key]) => !BOOKKEEPING.some((pattern) => pattern.test(key))));
}

function without(fields: Fields, ...names: string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}
