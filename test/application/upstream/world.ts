// The clusters that one side of the comparison works in.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { request } from '../../../cli/cluster/requests.ts';
import { startCluster } from '../../../cli/testing/index.ts';
import { builtInDefinitions, SYSTEM_NAMESPACE } from './examples.ts';

/** Two API servers, under the names that the examples use. */
const MEMBERS = [
  { 'hangzhou-1': { region: 'hangzhou' }, cluster01: {} },
  { 'hangzhou-2': { region: 'hangzhou' }, cluster02: {} },
];
const OTHER_KINDS = [
  ['terraform.core.oam.dev', 'v1beta2', 'Configuration'],
  ['apps.kruise.io', 'v1alpha1', 'CloneSet'],
  ['serving.knative.dev', 'v1', 'Service'],
  ['retired.example.com', 'v1beta1', 'Ingress'],
];

export async function inParallel(items, width, work) {
  const queue = [...items];
  const worker = async () => {
    while (queue.length > 0) await work(queue.shift());
  };
  await Promise.all(Array.from({ length: width }, worker));
}

/** `clusters` holds `{ names, cluster, token }`, the control plane first. */
export async function startWorld(source, { cases, controllers }) {
  const crds = join(source, 'charts/vela-core/crds');
  process.env.ZEROLOOP_TEST_CRDS = crds;
  const needsMembers = cases.some((each) => each.needsMembers);
  const clusters = await Promise.all(
    [{ local: {} }, ...(needsMembers ? MEMBERS : [])].map((names) => startMember(names, cases, controllers)),
  );
  const [{ cluster: hub }, ...members] = clusters;
  await hub.installCrds(...readdirSync(crds).map((file) => file.replace(/^(.*)_(.*)\.yaml$/, '$2.$1')));
  await hub.controlPlane.installCrds(OTHER_KINDS.map(schemalessCrd));
  await hub.apply(members.flatMap(registrations));
  await inParallel(builtInDefinitions(source), 4, (each) =>
    request(
      hub.connection,
      'POST',
      `/apis/${each.apiVersion}/namespaces/${SYSTEM_NAMESPACE}/${pluralOf(each.kind)}`,
      each,
    ),
  );
  return { hub, clusters, stop: () => Promise.all(clusters.map(({ cluster }) => cluster.stop())) };
}

export function makeAdministrator(cluster, account) {
  return cluster.apply({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: `comparison-${account.name}` },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', ...account }],
  });
}

async function startMember(names, cases, controllers) {
  const cluster = await startCluster({ controllers });
  const isHub = 'local' in names;
  const placed = cases.filter(({ needsMembers }) => isHub || needsMembers);
  await inParallel([SYSTEM_NAMESPACE, ...placed.flatMap(({ namespaces }) => namespaces)], 4, (name) =>
    request(cluster.connection, 'POST', '/api/v1/namespaces', { metadata: { name } }),
  );
  const account = { name: 'vela', namespace: SYSTEM_NAMESPACE };
  await cluster.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account });
  await makeAdministrator(cluster, account);
  return { names, cluster, token: await cluster.controlPlane.tokenFor(account) };
}

function registrations({ names, cluster: { controlPlane }, token }) {
  return Object.entries(names).map(([name, labels]) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      name,
      namespace: SYSTEM_NAMESPACE,
      labels: { ...labels, 'cluster.core.oam.dev/cluster-credential-type': 'ServiceAccountToken' },
    },
    stringData: { endpoint: controlPlane.server, token, 'ca.crt': controlPlane.authority.cert },
  }));
}

function schemalessCrd([group, version, kind]) {
  const plural = pluralOf(kind);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  };
}

export function pluralOf(kind) {
  return `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`;
}
