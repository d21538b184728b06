// No pods run, so this reports for them: the same status on both sides.
import { request } from '../../../cli/cluster/requests.ts';
import { wouldChange } from '../../../shared/api/json.ts';

const replicated = ({ metadata, spec: { replicas = 1 } }) => ({
  observedGeneration: metadata.generation,
  ...(replicas > 0 && { replicas, readyReplicas: replicas, updatedReplicas: replicas, availableReplicas: replicas }),
});

const addressed = () => ({ loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } });

const READY = {
  'apps/v1/deployments': replicated,
  'apps/v1/statefulsets': replicated,
  'apps/v1/daemonsets': ({ metadata }) => ({
    observedGeneration: metadata.generation,
    desiredNumberScheduled: 1,
    currentNumberScheduled: 1,
    updatedNumberScheduled: 1,
    numberReady: 1,
  }),
  'batch/v1/jobs': ({ spec }) => ({ succeeded: spec.completions ?? 1 }),
  'networking.k8s.io/v1/ingresses': addressed,
  'retired.example.com/v1beta1/ingresses': addressed,
  'apps.kruise.io/v1alpha1/clonesets': replicated,
  'terraform.core.oam.dev/v1beta2/configurations': ({ metadata }) => ({
    observedGeneration: metadata.generation,
    apply: { state: 'Available', message: 'provisioned' },
  }),
};

/** Gives an empty list for a kind that the cluster does not serve. */
export async function listAt(cluster, path) {
  try {
    return (await request(cluster.connection, 'GET', path)).items;
  } catch (error) {
    if (error.code === 404) return [];
    throw error;
  }
}

export async function reportReady({ clusters }) {
  const report = async (cluster, [path, statusOf]) => {
    for (const object of await listAt(cluster, `/apis/${path}`)) {
      const status = statusOf(object);
      if (!wouldChange(object.status, status)) continue;
      const { namespace, name } = object.metadata;
      const target = `/apis/${path.replace(/[^/]+$/, `namespaces/${namespace}/$&`)}/${name}/status`;
      await request(cluster.connection, 'PATCH', target, { status }, 'application/merge-patch+json').catch((error) => {
        if (error.code !== 404) throw error;
      });
    }
  };
  await Promise.all(clusters.flatMap(({ cluster }) => Object.entries(READY).map((entry) => report(cluster, entry))));
}
