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

/** `history` holds the case's results by stage, which tell an object that was changed from one that was made anew. */
export function comparable(result, history) {
  const { applications, trackers, revisions, objects, said } = withoutGeneratedText(result);
  const madeAt = ({ metadata }) =>
    history.findIndex((stage) => stage.objects.some(({ object }) => object.metadata.uid === metadata.uid));
  return {
    ...mapValues(applications, ({ status, values }) => ({
      status: masked(comparableStatus(asIfStillRetrying(status)), OPAQUE_KEYS),
      values,
    })),
    trackers: mapValues(trackers, (tracker) => ({
      ...tracker,
      entries: byKey(tracker.entries.map(comparableResource), refOf),
    })),
    revisions,
    objects: Object.fromEntries(
      objects.map((each) => [keyOf(each), { ...comparableObject(each.object), madeAt: madeAt(each.object) }]),
    ),
    said: said.map(({ asked, printed, error }) => ({
      asked,
      printed: printed
        ?.replace(/(- id:|Created at:).*/g, '$1 *')
        .replace(/ +$/gm, '')
        .split('\n'),
      hasFailed: Boolean(error),
    })),
  };
}

/** The reasons that a side gives for failing. They are shown and not compared, as each side words its own. */
export function failuresOf({ applications, said = [] }) {
  const failed = Object.values(applications).flatMap(({ status: { conditions = [], workflow } }) => [
    ...conditions.filter(({ status, reason }) => status === 'False' && reason !== 'Unavailable'),
    ...(workflow?.steps ?? []).filter(({ phase, reason }) => phase === 'failed' && reason !== 'Terminate'),
  ]);
  const rejected = said.filter(({ error }) => error).map(({ asked, error }) => `${asked}: ${error}`);
  return [...rejected, ...new Set(failed.map(({ message, reason }) => message || reason))];
}

export function isRefused({ applications }) {
  return Object.values(applications).some(({ status }) =>
    status.conditions?.some(({ reason }) => reason === 'Unsupported'),
  );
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
function withoutGeneratedText(result) {
  let text = JSON.stringify(result);
  for (const { metadata, spec } of result.objects.map(({ object }) => object)) {
    if (spec?.clusterIP && spec.clusterIP !== 'None') text = text.replace(new RegExp(`${spec.clusterIP}\\b`, 'g'), '*');
    const { 'app.oam.dev/component': component, 'trait.oam.dev/type': trait = '' } = metadata.labels ?? {};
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
    appliedResources: byKey(appliedResources.map(comparableResource), refOf),
    workflow: workflow && comparableWorkflow(workflow),
  };
}

/** Go leaves out a false flag, and calls the control plane both `local` and nothing. */
function comparableService({ traits = [], ...service }) {
  const sorted = traits.map((trait) => ({ pending: false, ...trait })).sort((a, b) => a.type.localeCompare(b.type));
  return { workloadHealthy: false, ...service, cluster: service.cluster || 'local', traits: sorted };
}

/** Upstream's trackers leave `creator` out, so its status loses it on the first pass after the workflow. */
function comparableResource({ creator: _creator, ...resource }) {
  return { ...resource, cluster: resource.cluster || 'local' };
}

function refOf({ cluster, kind, namespace, name }) {
  return `${cluster} ${kind} ${namespace}/${name}`;
}

/** `contextBackend` names a ConfigMap that upstream always makes, for its own working state. Its values are compared. */
function comparableWorkflow({ contextBackend: _contextBackend, steps, ...workflow }) {
  return { ...workflow, steps: comparableSteps(steps) };
}

function comparableSteps(steps = []) {
  const each = steps.map((step) => ({ ...withoutWording(step), subSteps: comparableSteps(step.subSteps) }));
  return byKey(each, ({ name }) => name);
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

function mapValues(record, change) {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

function masked(value, keys) {
  return JSON.parse(JSON.stringify(value), (key, field) => (keys.includes(key) ? '*' : field));
}
