// What is set aside before two results are compared, and why. Everything else must be equal.
import { isRecord } from '../../../shared/api/json.ts';

/** Their presence counts. Their values come from Go's types, the clock or chance. */
const OPAQUE_KEYS = [
  'app.oam.dev/app-revision-hash',
  'oam.dev/render-hash',
  'revisionHash',
  'lastTransitionTime',
  'startTime',
  'endTime',
  'firstExecuteTime',
  'lastExecuteTime',
  'id',
];
/** The API server chooses these. */
const ALLOCATED_KEYS = ['uid', 'controller-uid', 'batch.kubernetes.io/controller-uid', 'clusterIPs', 'nodePort'];
/** They describe the writer. The first repeats the object, which is compared itself. */
const WRITER_ANNOTATIONS = [
  'app.oam.dev/last-applied-configuration',
  'app.oam.dev/last-applied-time',
  'oam.dev/kubevela-version',
];

export function keyOf({ cluster, object: { kind, metadata } }) {
  return `${cluster} ${kind} ${metadata.namespace ?? ''}/${metadata.name}`;
}

export function comparable(result) {
  const { status, objects } = withoutGeneratedText(result);
  return {
    status: masked(comparableStatus(asIfStillRetrying(status)), OPAQUE_KEYS),
    objects: Object.fromEntries(objects.map((each) => [keyOf(each), comparableObject(each.object)])),
  };
}

/** The reasons that a side gives for failing. They are shown and not compared, as each side words its own. */
export function failuresOf({ rejected, status: { conditions = [], workflow } }) {
  const failed = [
    ...conditions.filter(({ status }) => status === 'False'),
    ...(workflow?.steps ?? []).filter(({ phase }) => phase === 'failed'),
  ];
  return rejected ? [rejected] : [...new Set(failed.map(({ message, reason }) => message || reason))];
}

/** Lines such as `status.services.web.healthy: true -> false`. */
export function differences(before, after, path = '') {
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  if ([before, after].every(isRecord) || [before, after].every(Array.isArray)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => differences(before[key], after[key], path ? `${path}.${key}` : key));
  }
  const shown = (value) => JSON.stringify(value)?.slice(0, 160) ?? 'absent';
  return [`${path}: ${shown(before)} -> ${shown(after)}`];
}

/** A Service's address, which messages quote, and the hash that ends the name of a trait's unnamed object. */
function withoutGeneratedText({ status, objects }) {
  let text = JSON.stringify({ status, objects });
  for (const { metadata, spec } of objects.map(({ object }) => object)) {
    if (spec?.clusterIP && spec.clusterIP !== 'None') text = text.replace(new RegExp(`${spec.clusterIP}\\b`, 'g'), '*');
    const { 'app.oam.dev/component': component, 'trait.oam.dev/type': trait = '' } = metadata.labels;
    const stem = `${component}-${trait.toLowerCase()}`;
    if (metadata.name.replace(/-[0-9a-z]{8,10}$/, '-*') !== `${stem}-*`) continue;
    text = text.replaceAll(metadata.name, `${stem}-*`);
  }
  return JSON.parse(text);
}

/** Neither side is waited for until its retries run out, so whether they have is a matter of timing. */
function asIfStillRetrying(status) {
  const isSpent = ({ reason }) => reason === 'FailedAfterRetries';
  if (!status.workflow?.steps?.some(isSpent)) return status;
  const steps = status.workflow.steps
    .filter(({ phase }) => phase !== 'skipped')
    .map((step) => (isSpent(step) ? { ...step, reason: 'Execute' } : step));
  const unfinished = { status: 'executing', finished: false, terminated: false, endTime: undefined };
  return { ...status, status: 'runningWorkflow', workflow: { ...status.workflow, ...unfinished, steps } };
}

function comparableObject({ metadata, status: _reportedByUs, ...body }) {
  const { labels, ownerReferences, finalizers } = metadata;
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => !WRITER_ANNOTATIONS.includes(key));
  const object = {
    ...body,
    metadata: { labels, annotations: Object.fromEntries(annotations), ownerReferences, finalizers },
  };
  return masked(object, [...OPAQUE_KEYS.filter((key) => key.includes('/')), ...ALLOCATED_KEYS]);
}

/** Upstream fills its lists in the order in which concurrent work ends, so they are compared by key. */
function comparableStatus({ conditions = [], services = [], appliedResources = [], workflow, ...rest }) {
  // Until the workflow succeeds, upstream has neither of these conditions, and we say in them what it is waiting for.
  const isOursAlone = ({ type }) => workflow && workflow.status !== 'succeeded' && ['Workflow', 'Ready'].includes(type);
  const shared = conditions.filter((condition) => !isOursAlone(condition));
  return {
    ...rest,
    conditions: byKey(shared.map(withoutWording), ({ type }) => type),
    services: byKey(
      services.map(comparableService),
      ({ name, cluster, namespace }) => `${name}@${cluster}/${namespace}`,
    ),
    appliedResources: byKey(
      appliedResources.map(comparableResource),
      ({ cluster, kind, namespace, name }) => `${cluster} ${kind} ${namespace}/${name}`,
    ),
    workflow: workflow && comparableWorkflow(workflow),
  };
}

/** Go leaves out a false flag, and calls the control plane both `local` and nothing. */
function comparableService({ traits = [], ...service }) {
  const sorted = traits.map((trait) => ({ pending: false, ...trait })).sort((a, b) => a.type.localeCompare(b.type));
  return { workloadHealthy: false, ...service, cluster: service.cluster || 'local', traits: sorted };
}

/** Upstream loses `creator` on its first pass after the workflow, so whether it is there is a matter of timing. */
function comparableResource({ creator: _creator, ...resource }) {
  return { ...resource, cluster: resource.cluster || 'local' };
}

/** `contextBackend` names a ConfigMap in which upstream keeps its own working state. */
function comparableWorkflow({ contextBackend: _contextBackend, steps = [], ...workflow }) {
  return { ...workflow, steps: byKey(steps.map(withoutWording), ({ name }) => name) };
}

function withoutWording(entry) {
  const hasFailed = entry.status === 'False' || entry.phase === 'failed';
  return hasFailed && entry.message ? { ...entry, message: '*' } : entry;
}

function byKey(items, keyOfItem) {
  const keyed = {};
  for (const item of items) {
    let key = keyOfItem(item);
    while (key in keyed) key += ' again';
    keyed[key] = item;
  }
  return keyed;
}

function masked(value, keys) {
  return JSON.parse(JSON.stringify(value), (key, field) => (keys.includes(key) ? '*' : field));
}
