import { Cluster, Remedy } from '../../../functions/remedy/kinds.ts';
import { ALWAYS, dns, WHEN_DNS_FAILS } from '../../remedy/fixtures.ts';
import { edit, editStatus, remove, scenariosOf, settle, steps } from '../support.ts';

const addCluster = (name, status) => async (world) => {
  await world.api.create(Cluster.unchecked, { metadata: { name }, spec: { syncMode: 'Push' } });
  await editStatus(world, Cluster, name, status);
};
const addRemedy = (spec) => (world) => world.api.create(Remedy, { metadata: { name: 'dns' }, spec });
const removeRemedy = (world) => remove(world, Remedy, 'dns');
const setDns = (name, status) => (world) => editStatus(world, Cluster, name, dns(status));
const clusters = steps(addCluster('east', dns('False')), addCluster('west', dns('True')));
const remedied = steps(clusters, addRemedy(WHEN_DNS_FAILS), settle);

export const remedy = scenariosOf(
  'remedy',
  {},
  {
    create: { before: steps(clusters, settle), change: addRemedy(ALWAYS), newer: removeRemedy },
    update: {
      before: remedied,
      change: steps(setDns('east', 'True'), setDns('west', 'False')),
      newer: (world) => edit(world, Remedy, 'dns', { spec: { clusterAffinity: { clusterNames: ['east'] } } }),
    },
    delete: { before: remedied, change: removeRemedy, newer: addRemedy(ALWAYS) },
    // Karmada's controller stopped with one Cluster right and one out of date.
    takeover: {
      change: steps(
        addCluster('east', { ...dns('False'), remedyActions: ['TrafficControl'] }),
        addCluster('west', { ...dns('True'), remedyActions: ['TrafficControl'] }),
        addRemedy(WHEN_DNS_FAILS),
      ),
      newer: setDns('west', 'False'),
    },
  },
);
