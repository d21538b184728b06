// What a stage of a case can do, in the case's own namespace.
import { startChild } from '../../../cli/cluster/index.ts';
import { request } from '../../../cli/cluster/requests.ts';
import { pluralOf } from './world.ts';

/** `said` collects the answers that are compared. */
export function userOf({ hub, clusters }, { namespace }, command) {
  const said = [];
  const collectionOf = ({ apiVersion, kind, metadata }) =>
    `${apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`}/namespaces/${metadata.namespace ?? namespace}/${pluralOf(kind)}`;
  const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;
  return {
    said,
    get: (object) => request(hub.connection, 'GET', pathOf(object)),
    /** Older examples have fields that the CRDs have since lost, which a plain create drops. */
    create(object, clusterName = 'local') {
      const { cluster } = clusters.find(({ names }) => clusterName in names);
      return request(cluster.connection, 'POST', collectionOf(object), object);
    },
    apply: (...objects) => hub.apply(objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace } }))),
    patch: (object, patch, subresource = '') =>
      request(hub.connection, 'PATCH', `${pathOf(object)}${subresource}`, patch, 'application/merge-patch+json'),
    remove: (object) => request(hub.connection, 'DELETE', pathOf(object)),
    vela: async function vela(...args) {
      const { folder } = hub.controlPlane;
      const env = { KUBECONFIG: hub.kubeconfig, HOME: folder, NO_COLOR: '1' };
      const child = startChild(command, [...args, '--namespace', namespace], { cwd: folder, env });
      const printed = [];
      child.stdout.on('data', (text) => printed.push(text));
      const code = await child.exited;
      // The command does not try again when the controller has written in between.
      if (code !== 0 && child.hasSaid(/the object has been modified/)) return vela(...args);
      const asked = `vela ${args.join(' ')}`;
      said.push(code === 0 ? { asked, printed: printed.join('') } : { asked, error: child.failure().message });
    },
  };
}
