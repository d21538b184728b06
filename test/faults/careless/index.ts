import { createChild, defineFunction, defineKind, done, stalled, wakeAt } from 'zeroloop';

export const Errand = defineKind({
  apiVersion: 'test.zeroloop.dev/v1',
  kind: 'Errand',
  plural: 'errands',
  namespaced: true,
});
const Run = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });

/** Runs each Errand once and sets an alarm. `without` removes one guard, which shows only when something goes wrong. */
export default defineFunction({
  name: 'careless',
  for: Errand,
  permissions: [
    { kind: Errand, subresource: 'finalizers', verbs: ['update'] },
    { kind: Run, verbs: ['get', 'list', 'create', 'delete'] },
  ],
  async reconcile(errand, context) {
    const { api, now } = context;
    const { without, hasRun, claimed, tries, metadata } = errand;
    const { name, namespace } = metadata;
    if (tries) await api.patch(Errand, errand, { tries: tries + 1 });

    if (!hasRun) {
      const runs = await api.list(Run, { namespace, labels: { errand: name } });
      const child = { metadata: { name: claimed ?? `${name}-${runs.length + 1}`, labels: { errand: name } } };
      const { parent } = await createChild(context, {
        parentKind: Errand,
        parent: errand,
        kind: Run,
        child,
        claim: without === 'claim' ? undefined : (read) => api.patch(Errand, read, { claimed: child.metadata.name }),
        confirm: (read) => api.patch(Errand, read, { hasRun: true }),
      });
      try {
        await api.get(Run, { namespace, name: child.metadata.name });
      } catch (error) {
        if (without === 'quiet') await api.patch(Errand, parent, { tries: 1 });
        if (without === 'doubt') for (const run of await api.list(Run, { namespace })) await api.delete(Run, run);
        throw error;
      }
    } else if (without === 'reminder') return done();
    return wakeAt(new Date(now.getTime() + 3_600_000));
  },
  finalizer: {
    name: 'test.zeroloop.dev/errand',
    async cleanUp({ without, metadata }, { api }) {
      try {
        await api.list(Run, { namespace: metadata.namespace });
        return done();
      } catch (error) {
        if (without === 'retry') return stalled('cannot list its runs', 'CleanUpFailed');
        throw error;
      }
    },
  },
});
