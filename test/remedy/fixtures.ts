import { builtInFunctions } from '../../cli/functions.ts';
import { Cluster, Remedy } from '../../functions/remedy/kinds.ts';

export const source = builtInFunctions.find(({ definition }) => definition.name === 'remedy');

export const dns = (status) => ({ conditions: [{ type: 'ServiceDomainNameResolutionReady', status }] });
export const ALWAYS = { actions: ['TrafficControl'] };
export const WHEN_DNS_FAILS = {
  ...ALWAYS,
  decisionMatches: [
    {
      clusterConditionMatch: {
        conditionType: 'ServiceDomainNameResolutionReady',
        operator: 'Equal',
        conditionStatus: 'False',
      },
    },
  ],
};

/** What an administrator and Karmada's other controllers do. */
export function karmadaOn({ api, connection }) {
  const read = (name) => api.get(Cluster.unchecked, { name });
  const setStatus = async (name, status) => api.patchStatus(Cluster.unchecked, await read(name), status);
  return {
    read,
    setStatus,
    actionsOf: async (name) => (await read(name)).status?.remedyActions,
    async addCluster(name, status = {}, metadata = {}) {
      await api.create(Cluster.unchecked, { metadata: { name, ...metadata }, spec: { syncMode: 'Push' } });
      return setStatus(name, status);
    },
    addRemedy: (name, spec, metadata = {}) => api.create(Remedy, { metadata: { name, ...metadata }, spec }),
    async clear() {
      for (const kind of [Remedy.unchecked, Cluster.unchecked]) {
        for (const object of await api.list(kind)) await api.patch(kind, object, { metadata: { finalizers: null } });
        await connection.send({ method: 'DELETE', path: `/apis/${kind.apiVersion}/${kind.plural}` });
      }
    },
  };
}
