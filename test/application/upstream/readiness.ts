// No pods run, so this reports for them: the same status on both sides.
import { request } from '../../../cli/cluster/requests.ts';
import { wouldChange } from '../../../shared/api/json.ts';

/** A workload with this image is not reported on. */
export const STUCK_IMAGE = 'example.com/stuck';

const replicated = ({ metadata, spec: { replicas = 1 } }) => ({
  observedGeneration: metadata.generation,
  ...(replicas > 0 && { replicas, readyReplicas: replicas, updatedReplicas: replicas, availableReplicas: replicas }),
});

/** Whole, as the server would fill in the times, and the status would never be as reported. */
const AVAILABLE = {
  type: 'Available',
  status: 'True',
  message: 'enough replicas are up',
  lastUpdateTime: '2020-01-01T00:00:00Z',
  lastTransitionTime: '2020-01-01T00:00:00Z',
};

const addressed = () => ({ loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } });

const READY = {
  'apps/v1/deployments': (deployment) => ({
    ...replicated(deployment),
    conditions: [AVAILABLE],
  }),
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

/** Gives the namespaces of the Applications that this concerns. */
export async function reportReady({ clusters }) {
  const concerned = [];
  const report = async (cluster, [path, statusOf]) => {
    for (const object of await listAt(cluster, `/apis/${path}`)) {
      const status = statusOf(object);
      const isStuck = object.spec?.template?.spec?.containers?.some(({ image }) => image === STUCK_IMAGE);
      if (isStuck || !wouldChange(object.status, status)) continue;
      const { namespace, name, labels } = object.metadata;
      concerned.push(labels?.['app.oam.dev/namespace'] ?? namespace);
      const target = `/apis/${path.replace(/[^/]+$/, `namespaces/${namespace}/$&`)}/${name}/status`;
      await request(cluster.connection, 'PATCH', target, { status }, 'application/merge-patch+json').catch((error) => {
        if (error.code !== 404) throw error;
      });
    }
  };
  await Promise.all(clusters.flatMap(({ cluster }) => Object.entries(READY).map((entry) => report(cluster, entry))));
  return concerned;
}
