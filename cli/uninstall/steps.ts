// Nothing that is deleted here owns a workload. The functions' objects and what they made, such as the ledgers that own
// delivered objects, are never deleted, and nor is the namespace.
import { setTimeout as sleep } from 'node:timers/promises';
import { isSameKind, type Kind, type KubeObject, refTo } from '../../shared/api/kind.ts';
import { ALARM_OF, alarmTarget, PingSource } from '../../shared/runtime/alarm-format.ts';
import * as kinds from '../doctor/kinds.ts';
import { delivers, reachFor } from '../doctor/site.ts';
import { type Flags, type Home, listIfServed, OBJECTS_KUBECONFIG } from '../kit/index.ts';
import { INSTALL_ACCOUNT } from '../manifests/install-job.ts';
import { COMPONENT_LABEL, labelsOf, SHARED_NAME } from '../manifests/manifest.ts';
import { SOURCE_ACCOUNT } from '../manifests/rbac.ts';
import { resourcesOf, type SourceResource } from '../manifests/source.ts';
import { despiteConflicts, releases } from './finalizers.ts';
import { type Facts, forgetting, type Leaving, recording } from './leaving.ts';
import { revoking } from './rights.ts';
import { deleting, deletion, type Step } from './step.ts';

const POLL_MS = 500;
const OF_A_FUNCTION = { ...labelsOf(), [COMPONENT_LABEL]: true } as const;

export interface Uninstall {
  home: Home;
  flags: Flags;
  leaving: Leaving[];
  keepsFinalizers: boolean;
  patienceMs: number;
}

/** Each step is worked out only when it is asked for, so a run sees what the steps before have left. */
export async function* stepsOf(uninstall: Uninstall): AsyncIterable<Step> {
  const { home, leaving } = uninstall;
  const deployments = leaving.flatMap(({ definition, deployments }) =>
    deployments.map((facts) => ({ definition, facts })),
  );
  const namespace = await home.api.get(kinds.Namespace, { name: home.namespace });
  // One that is being deleted takes nothing new.
  if (namespace && !namespace.metadata.deletionTimestamp) {
    for (const { definition, facts } of deployments) yield recording(home, definition, facts);
  }
  for (const { definition } of leaving) yield* stopping(home, definition.name);
  for (const { facts } of deployments) yield draining(uninstall, facts);
  yield* unwatching(uninstall);

  for (const { definition, facts } of deployments) {
    // A mistyped --instance may be that of another function.
    const isItsOwn = (alarm: KubeObject): boolean => isSameKind(alarmTarget(alarm) ?? definition.for, definition.for);
    yield* deleting({ ...home, namespace: facts.alarmNamespace }, PingSource, { [ALARM_OF]: facts.instance }, isItsOwn);
    if (uninstall.keepsFinalizers || !definition.finalizer) continue;
    if (facts.objects === 'elsewhere') {
      yield* releases(reachFor(definition, OBJECTS_KUBECONFIG, uninstall.flags), definition, facts);
    } else if (await home.api.discover(definition.for)) yield* releases(home.api, definition, facts);
  }
  for (const { definition } of leaving) yield* revoking(home, definition.name);
  if ((await staying(uninstall, kinds.Service)).length + (await staying(uninstall, kinds.Trigger)).length === 0) {
    yield* dismantling(home);
  }
  for (const { facts } of deployments) yield* forgetting(home, facts);
}

async function* stopping(home: Home, name: string): AsyncIterable<Step> {
  const labels = labelsOf(name);
  yield* deleting(home, kinds.Trigger, labels);
  yield* deleting(home, PingSource, labels, ({ metadata }) => !metadata.labels?.[ALARM_OF]);
  yield* deleting(home, kinds.Job, labels, ({ metadata }) => metadata.name.includes('-install'));
  // Knative copies the labels to Deployments of its own.
  const isRelay = ({ metadata }: KubeObject): boolean => metadata.name.endsWith('-relay') && !metadata.ownerReferences;
  yield* deleting(home, kinds.Deployment, labels, isRelay);
  yield* deleting(home, kinds.Service, labels);
}

/** A pod outlives its Service, and a pass that is under way could set an alarm or a finalizer again. */
function draining({ home, patienceMs }: Uninstall, { service }: Facts): Step {
  const labels = { 'serving.knative.dev/service': service };
  const isRunning = async (): Promise<boolean> =>
    (await listIfServed(home, kinds.Deployment, labels)).length + (await listIfServed(home, kinds.Pod, labels)).length >
    0;
  return {
    action: 'wait',
    object: refTo(kinds.Service, { name: service, namespace: home.namespace }),
    detail: 'until its pods have gone',
    async run(): Promise<void> {
      const end = Date.now() + patienceMs;
      while (await isRunning()) {
        if (Date.now() >= end) throw new Error(`the pods of ${service} have not gone within --timeout`);
        await sleep(POLL_MS);
      }
    },
  };
}

/** Comes before the source loses its rights, since one missing right stops it for every function. */
async function* unwatching(uninstall: Uninstall): AsyncIterable<Step> {
  const { home, leaving } = uninstall;
  const theirs = resourcesOf(leaving.map(({ definition }) => definition));
  const triggers = await staying(uninstall, kinds.Trigger);
  const isUnwanted = (entry: SourceResource): boolean => {
    const change = { type: 'dev.knative.apiserver.ref.update', kind: entry.kind, apiversion: entry.apiVersion };
    return theirs.some((kind) => isSameKind(kind, entry)) && !triggers.some((trigger) => delivers(trigger, change));
  };
  const read = async (): Promise<{ source?: KubeObject | undefined; resources: SourceResource[] }> => {
    const sources = await listIfServed(home, kinds.ApiServerSource, labelsOf());
    const source = sources.find(({ metadata }) => metadata.name === SHARED_NAME);
    return { source, resources: (source?.spec as { resources?: SourceResource[] } | undefined)?.resources ?? [] };
  };

  const { source, resources } = await read();
  const unwanted = resources.filter(isUnwanted);
  if (!source || unwanted.length === 0) return;
  // Knative refuses a source that lists no kind.
  if (unwanted.length === resources.length) return yield deletion(home.api, kinds.ApiServerSource, source);
  yield {
    action: 'change',
    object: refTo(kinds.ApiServerSource, source.metadata),
    detail: `stops watching ${[...new Set(unwanted.map(({ kind }) => kind))].join(', ')}`,
    run: () =>
      despiteConflicts(async () => {
        const fresh = await read();
        const spec = { resources: fresh.resources.filter((entry) => !isUnwanted(entry)) };
        if (fresh.source) await home.api.patch(kinds.ApiServerSource, fresh.source, { spec });
      }),
  };
}

/** What all functions share. */
async function* dismantling(home: Home): AsyncIterable<Step> {
  const named =
    (...names: string[]) =>
    ({ metadata }: KubeObject): boolean =>
      names.includes(metadata.name);
  yield* deleting(home, kinds.RoleBinding, labelsOf(), named(INSTALL_ACCOUNT));
  yield* deleting(home, kinds.Role, labelsOf(), named(INSTALL_ACCOUNT));
  const ours = await listIfServed(home, kinds.Trigger, OF_A_FUNCTION);
  const guest = (await listIfServed(home, kinds.Trigger, {})).find(
    ({ metadata, spec }) =>
      (spec as { broker?: string }).broker === SHARED_NAME && !ours.some((one) => one.metadata.uid === metadata.uid),
  );
  if (guest) {
    const object = refTo(kinds.Broker, { name: SHARED_NAME, namespace: home.namespace });
    yield { action: 'keep', object, detail: `the Trigger ${guest.metadata.name} uses it` };
  } else {
    yield* deleting(home, kinds.ApiServerSource, labelsOf(), named(SHARED_NAME));
    yield* deleting(home, kinds.Broker, labelsOf(), named(SHARED_NAME));
  }
  yield* deleting(home, kinds.ServiceAccount, labelsOf(), named(INSTALL_ACCOUNT, ...(guest ? [] : [SOURCE_ACCOUNT])));
}

async function staying({ home, leaving }: Uninstall, kind: Kind): Promise<KubeObject[]> {
  const all = await listIfServed(home, kind, OF_A_FUNCTION);
  return all.filter(
    ({ metadata }) => !leaving.some(({ definition }) => definition.name === metadata.labels?.[COMPONENT_LABEL]),
  );
}
