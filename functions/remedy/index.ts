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
  // Karmada's status controller writes under the same manager, so no field gives the remedy controller away.
  predecessor: {
    name: "Karmada's remedy controller",
    mend: 'Add -remedy to its --controllers, as in --controllers=*,-remedy.',
    images: ['karmada-controller-manager'],
    runsWith(commandLine) {
      const lists = [...commandLine.join(' ').matchAll(/--controllers[= ](\S+)/g)];
      const names = lists.flatMap(([, list = '']) => list.replace(/["']/g, '').split(','));
      const named = names.find((name) => name === 'remedy' || name === '-remedy');
      return named ? named === 'remedy' : names.length === 0 || names.includes('*');
    },
  },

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
