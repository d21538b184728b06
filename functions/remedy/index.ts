import { again, type Context, defineFunction, done, watch } from 'zeroloop';
import { dormancyWarnings, hasActions, wantedActions } from './decide.ts';
import { Cluster, Remedy } from './kinds.ts';

export default defineFunction({
  name: 'remedy',
  for: Cluster,
  relayable: true,
  // An event does not say which Clusters a Remedy used to select, so every Cluster is compared.
  watches: [watch(Remedy.unchecked, () => 'sweep')],
  permissions: [
    { kind: Remedy, verbs: ['list'] },
    { kind: Cluster, subresource: 'status', verbs: ['patch'] },
  ],

  async reconcile(cluster, context) {
    const actions = wantedActions(cluster, await listRemedies(context));
    if (hasActions(cluster, actions)) return done(actions.length > 0 ? `actions: ${actions.join(', ')}` : 'no actions');

    await context.api.patchStatus(Cluster, cluster, { remedyActions: actions.length > 0 ? actions : null });
    // The write is guarded against a change to the Cluster, but not against a Remedy that changed since the list.
    return again();
  },

  sweep: {
    async needsPass(context) {
      const remedies = await listRemedies(context);
      return (cluster) => !hasActions(cluster, wantedActions(cluster, remedies));
    },
  },
});

async function listRemedies({ api, warn }: Context): Promise<Remedy[]> {
  const remedies = await api.list(Remedy);
  for (const warning of remedies.flatMap(dormancyWarnings)) warn(warning);
  return remedies;
}
