import { type Context, defineKind, type Kind, type KubeObject, type ObjectKey, watch } from 'zeroloop';
import { DEFINITION_KINDS, systemNamespace } from './definitions/kinds.ts';
import { isAutoUpdated } from './definitions/names.ts';
import { isCalled } from './dependants.ts';
import { Application, ResourceTracker } from './kinds.ts';
import { LOCAL } from './model.ts';
import { conditionOf, statusOf } from './status.ts';
import { trackerNameOf } from './tracking/names.ts';

const NAME_LABEL = 'app.oam.dev/name';
const NAMESPACE_LABEL = 'app.oam.dev/namespace';

const WORKLOADS = [
  { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' },
  { apiVersion: 'apps/v1', kind: 'StatefulSet', plural: 'statefulsets' },
  { apiVersion: 'apps/v1', kind: 'DaemonSet', plural: 'daemonsets' },
  { apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs' },
].map((names) => defineKind({ ...names, namespaced: true }));

export const watches = [
  ...WORKLOADS.map((kind) =>
    watch(
      kind,
      ({ key, object }, context) => labelledOwner(object) ?? find(context, (app) => hasApplied(app, kind, key)),
      { withLabel: NAME_LABEL },
    ),
  ),
  watch(ResourceTracker, ({ key, object }, context) => {
    if (object) return object.metadata.deletionTimestamp || isCalled(object) ? labelledOwner(object) : undefined;
    return find(context, (app) => key.name.startsWith(trackerNameOf(app)));
  }),
  ...Object.values(DEFINITION_KINDS).map((kind) =>
    watch(kind.unchecked, async ({ key, object }, context) => {
      if (object) await (await import('./definitions/recording.ts')).record(kind, object, context);
      const isForAll = key.namespace === context.setting(systemNamespace);
      return find(context, (app) => {
        if (!isForAll && app.metadata.namespace !== key.namespace) return false;
        // An Application that names a missing definition is not retried, and is often applied just before it.
        return isAutoUpdated(app) || (object !== undefined && conditionOf(app, 'Parsed')?.status === 'False');
      });
    }),
  ),
];

function labelledOwner(object: KubeObject | undefined): ObjectKey | undefined {
  const { [NAME_LABEL]: name, [NAMESPACE_LABEL]: namespace } = object?.metadata.labels ?? {};
  return name && namespace ? { name, namespace } : undefined;
}

function hasApplied(app: KubeObject, { kind }: Kind, { name, namespace }: ObjectKey): boolean {
  return (statusOf(app).appliedResources ?? []).some(
    (ref) => ref.kind === kind && ref.name === name && ref.namespace === namespace && (ref.cluster || LOCAL) === LOCAL,
  );
}

async function find(
  { api }: Context,
  isConcerned: (app: KubeObject) => boolean,
): Promise<ObjectKey | ObjectKey[] | undefined> {
  const found: ObjectKey[] = [];
  for await (const app of api.each(Application.unchecked)) {
    if (isConcerned(app)) found.push({ name: app.metadata.name, namespace: app.metadata.namespace });
  }
  return found.length > 1 ? found : found[0];
}
