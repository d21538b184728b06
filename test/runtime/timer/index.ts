// A function that does what its object's spec tells it, to test the runtime with.
import { again, createChild, defineFunction, defineKind, done, owned, stalled, wakeAt } from 'zeroloop';
import * as z from 'zod/mini';

export const ConfigMap = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });
export const Timer = defineKind({
  apiVersion: 'test.zeroloop.dev/v1',
  kind: 'Timer',
  plural: 'timers',
  namespaced: true,
  schema: z.object({
    spec: z.object({ at: z.optional(z.string()), child: z.optional(z.string()), stall: z.optional(z.string()) }),
  }),
});

export default defineFunction({
  name: 'timer',
  for: Timer,
  watches: [owned(ConfigMap)],
  permissions: [
    { kind: Timer, subresource: 'status', verbs: ['patch'] },
    { kind: Timer, subresource: 'finalizers', verbs: ['update'] },
    { kind: ConfigMap, verbs: ['create'] },
  ],
  finalizer: { name: 'test.zeroloop.dev/timer', cleanUp: async () => done() },
  async reconcile(read, context) {
    const { api, now } = context;
    const { spec } = read;
    if (spec.stall) return stalled(spec.stall, 'Told');
    if (spec.spin) return again();
    if (spec.dawdleMs) await new Promise((resolve) => setTimeout(resolve, spec.dawdleMs));
    const timer = await api.patchStatus(Timer, read, { echo: spec.echo });
    if (spec.child && !timer.status?.confirmed) {
      const { refusal } = await createChild(context, {
        parentKind: Timer,
        parent: timer,
        kind: ConfigMap,
        child: { metadata: { name: spec.child, annotations: timer.metadata.annotations } },
        claim: timer.status?.child ? undefined : (parent) => api.patchStatus(Timer, parent, { child: spec.child }),
        confirm: (parent) => api.patchStatus(Timer, parent, { confirmed: true }),
      });
      if (refusal) return wakeAt(context.retryAt(new Date(timer.metadata.creationTimestamp), 60_000), refusal);
    }
    return spec.at && new Date(spec.at) > now ? wakeAt(new Date(spec.at)) : done();
  },
});
