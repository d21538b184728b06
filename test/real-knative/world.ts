// A control plane with Knative installed from its own manifests, and its programs running.
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { crdsOf, findPrograms, startControlPlane } from '../../cli/cluster/index.ts';
import { request } from '../../cli/cluster/requests.ts';
import { builtInFunctions } from '../../cli/functions.ts';
import { hostOf, startNetwork } from './network.ts';
import { programOf, QUEUE_PORT, runDeployment } from './pods.ts';
import { SETTINGS } from './programs.ts';

export const NAMES = builtInFunctions.map(({ definition }) => definition.name);
export const INGRESS = hostOf('broker-ingress', 'knative-eventing');

const CHANNEL = 'channels/in-memory-channel';
const CONFIG = {
  eventing: [
    ...['', 'resources', 'roles', 'configmaps', 'deployments', 'webhooks'].map((part) => `core/${part}`),
    ...['roles', 'deployments'].map((part) => `brokers/mt-channel-broker/${part}`),
    ...['', 'resources', 'roles', 'configmaps', 'deployments', 'webhooks'].map((part) => `${CHANNEL}/${part}`),
  ],
  serving: ['', '200-roles', '300-resources', 'configmaps', 'deployments', 'webhooks'].map((part) => `core/${part}`),
};
const ROUTES = {
  [INGRESS]: { pod: 'eventing-broker-ingress', port: 8080 },
  [hostOf('broker-filter', 'knative-eventing')]: { pod: 'eventing-broker-filter', port: 8080 },
  [hostOf('zeroloop-kne-trigger-kn-channel', 'zeroloop')]: { pod: 'eventing-imc-dispatcher', port: 8080 },
  ...Object.fromEntries(NAMES.map((name) => [hostOf(name, 'zeroloop'), { pod: name, port: QUEUE_PORT }])),
};
const WEBHOOKS = [
  ['knative-eventing', 'eventing-webhook', 'eventing-webhook'],
  ['knative-eventing', 'inmemorychannel-webhook', 'eventing-imc-controller'],
  ['knative-serving', 'webhook', 'serving-webhook'],
];

export async function startWorld() {
  const crds = crdsOf(builtInFunctions).filter(({ metadata }) => !metadata.name.endsWith('.knative.dev'));
  const plane = await startControlPlane({ crds, controllers: ['clusterrole-aggregation', 'garbagecollector'] });
  const network = await startNetwork(plane, ROUTES);
  const { kubectl } = await findPrograms(['kubectl']);
  const env = { KUBECONFIG: plane.kubeconfig, KUBECACHEDIR: join(plane.folder, 'kubectl-cache') };
  return {
    plane,
    network,
    /** Knative's processes, and the functions', by name. */
    programs: new Map(),
    containers: new Map(),
    /** The line that the functions log for each run. */
    runs: [],
    get: (path) => request(plane.connection, 'GET', path),
    delete: (path) => request(plane.connection, 'DELETE', path),
    patch: (path, body) => request(plane.connection, 'PATCH', path, body, 'application/merge-patch+json'),
    kubectl(args, input = '') {
      const running = promisify(execFile)(kubectl, args, { env });
      running.child.stdin.end(input);
      return running.catch((error) => Promise.reject(new Error(`kubectl ${args[0]}: ${error.stderr}`)));
    },
    async stop() {
      await network.stop();
      await plane.stop();
    },
  };
}

export async function installKnative(world) {
  const files = Object.entries(CONFIG).flatMap(([project, folders]) =>
    folders.flatMap((folder) => yamlFilesIn(join(SETTINGS[project].path, 'config', folder))),
  );
  // Only Serving's controller reads these two, and their kinds would not be served in time.
  const needed = files.filter((file) => !/(999-cache|knativecertificate)\.yaml$/.test(file));
  await world.kubectl(['create', '--validate=false', ...needed.flatMap((file) => ['-f', file])]);
  for (const [namespace, name, pod] of WEBHOOKS) {
    const { spec } = await world.get(`/api/v1/namespaces/${namespace}/services/${name}`);
    await world.network.expose(spec.clusterIP, pod);
  }
  await world.plane.apply(['broker-ingress', 'broker-filter', 'imc-dispatcher'].map(readyEndpoint));
  await runNewDeployments(world);
}

/** The eventing controller adds the source's adapter, and scales mtping up for the first PingSource. */
export async function runNewDeployments(world) {
  const { items } = await world.get('/apis/apps/v1/deployments');
  const isNew = (deployment) => programOf(deployment) && !world.programs.has(programOf(deployment));
  const wanted = items.filter((deployment) => deployment.spec.replicas > 0 && isNew(deployment));
  await Promise.all(wanted.map((deployment) => runDeployment(world, deployment)));
}

function yamlFilesIn(folder) {
  const names = readdirSync(folder).filter((name) => name.endsWith('.yaml'));
  return names.sort().map((name) => join(folder, name));
}

/** Knative only counts endpoints. Nothing dials this one, whose address is reserved for documentation. */
function readyEndpoint(name) {
  return {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: { name, namespace: 'knative-eventing', labels: { 'kubernetes.io/service-name': name } },
    addressType: 'IPv4',
    endpoints: [{ addresses: ['192.0.2.1'], conditions: { ready: true } }],
  };
}
