import { request } from '../../../cli/cluster/requests.ts';
import { listAt } from './readiness.ts';

export const APPLICATIONS = '/apis/core.oam.dev/v1beta1/applications';
const OWNER = 'app.oam.dev/namespace';
const BOOKKEEPING = ['ResourceTracker', 'ApplicationRevision'];

/** By example: its Application's status, and every object of any kind in any cluster that is labelled as its own. */
export async function snapshot(world, examples) {
  const applications = await listAt(world.hub, APPLICATIONS);
  const objects = (await Promise.all(world.clusters.map(labelledObjects))).flat();
  return new Map(
    examples.map(({ id, namespace, application }) => {
      const live = applications.find(
        ({ metadata }) => metadata.namespace === namespace && metadata.name === application.metadata.name,
      );
      const own = objects.filter(({ object }) => object.metadata.labels[OWNER] === namespace);
      return [id, { rejected: world.rejected.get(id), status: live?.status ?? {}, objects: own }];
    }),
  );
}

async function labelledObjects({ names, cluster }) {
  const { groups } = await request(cluster.connection, 'GET', '/apis');
  const found = [];
  for (const apiVersion of ['v1', ...groups.map((group) => group.preferredVersion.groupVersion)]) {
    const base = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const { resources } = await request(cluster.connection, 'GET', base);
    for (const { name, kind, verbs } of resources) {
      if (!verbs.includes('watch') || BOOKKEEPING.includes(kind)) continue;
      for (const item of await listAt(cluster, `${base}/${name}?labelSelector=${OWNER}`)) {
        const metadata = { ...item.metadata, managedFields: undefined };
        found.push({ cluster: Object.keys(names)[0], object: { ...item, apiVersion, kind, metadata } });
      }
    }
  }
  return found;
}
