import { afterAll, beforeAll, expect, test } from 'vitest';
import { defineFunction, defineKind, done } from 'zeroloop';
import { installRbac } from '../../cli/cluster/index.ts';
import { request } from '../../cli/cluster/requests.ts';
import { impersonationRbacOf, objectsRbacOf, otherClusterRbacOf, rbacOf } from '../../cli/manifests/rbac.ts';
import { startCluster } from '../../cli/testing/index.ts';

const kindOf = (kind, plural) => defineKind({ apiVersion: 'example.com/v1', kind, plural, namespaced: true });
const spoke = { variable: 'ZEROLOOP_SPOKE_KUBECONFIG' };
const definition = defineFunction({
  name: 'courier',
  for: kindOf('Parcel', 'parcels'),
  clusters: [spoke],
  permissions: [{ kind: kindOf('Receipt', 'receipts'), verbs: ['create'], in: spoke }],
  workloads: { in: spoke },
  reconcile: async () => done(),
});

const RIGHTS = {
  objects: { verb: 'get', group: 'example.com', resource: 'parcels', namespace: 'inbox' },
  objectsElsewhere: { verb: 'get', group: 'example.com', resource: 'parcels', namespace: 'default' },
  receipts: { verb: 'create', group: 'example.com', resource: 'receipts' },
  deployments: { verb: 'patch', group: 'apps', resource: 'deployments' },
  namespaces: { verb: 'create', resource: 'namespaces' },
  crds: { verb: 'create', group: 'apiextensions.k8s.io', resource: 'customresourcedefinitions' },
  bindings: { verb: 'create', group: 'rbac.authorization.k8s.io', resource: 'rolebindings', namespace: 'inbox' },
  actAsDriver: { verb: 'impersonate', resource: 'serviceaccounts', namespace: 'inbox', name: 'driver' },
  actAsAnother: { verb: 'impersonate', resource: 'serviceaccounts', namespace: 'inbox', name: 'default' },
};
let cluster;

const createNamespace = (name) => cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

async function rightsOf(namespace, name) {
  const reviews = Object.entries(RIGHTS).map(async ([right, resourceAttributes]) => {
    const spec = { user: `system:serviceaccount:${namespace}:${name}`, resourceAttributes };
    const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
    return (await request(cluster.connection, 'POST', path, { spec })).status.allowed ? [right] : [];
  });
  return (await Promise.all(reviews)).flat();
}

beforeAll(async () => {
  cluster = await startCluster();
  await createNamespace('inbox');
});
afterAll(() => cluster?.stop());

// One server plays each cluster in turn, with the account in a namespace of its own.
test.each([
  [
    'home',
    (options) => rbacOf(definition, options),
    ['objects', 'objectsElsewhere', 'receipts', 'deployments', 'namespaces'],
  ],
  ['hub', (options) => objectsRbacOf(definition, options), ['objects', 'objectsElsewhere']],
  ['hub-namespace', (options) => objectsRbacOf(definition, { ...options, within: 'inbox' }), ['objects']],
  ['spoke', (options) => otherClusterRbacOf(definition, spoke, options), ['receipts', 'deployments', 'namespaces']],
])('the roles for a %s grant what is needed there, and no more', async (namespace, generate, expected) => {
  await createNamespace(namespace);
  await installRbac(cluster.controlPlane, generate({ namespace }));
  expect(await rightsOf(namespace, 'courier')).toEqual(expected);
});

test('impersonation reaches one account, which gets the fixed rights and none to workloads', async () => {
  await installRbac(
    cluster.controlPlane,
    impersonationRbacOf(definition, spoke, { name: 'driver', namespace: 'inbox' }),
  );
  expect(await rightsOf('zeroloop', 'courier')).toEqual(['actAsDriver']);
  expect(await rightsOf('inbox', 'driver')).toEqual(['receipts']);
});
