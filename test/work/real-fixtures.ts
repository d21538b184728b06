import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { defineKind } from 'zeroloop';
import { installRbac } from '../../cli/cluster/index.ts';
import { parseYaml } from '../../cli/cluster/requests.ts';
import { grant } from '../../cli/manifests/rbac.ts';
import { eventually } from '../../cli/testing/index.ts';
import definition from '../../functions/work/index.ts';
import { stringifyJson } from '../../shared/api/json.ts';

export const work = { definition, entry: fileURLToPath(new URL('../../functions/work/index.ts', import.meta.url)) };

const Work = defineKind({
  apiVersion: 'multicluster.x-k8s.io/v1alpha1',
  kind: 'Work',
  plural: 'works',
  namespaced: true,
});

export const keyOf = (name) => ({ namespace: 'default', name });

export const workOf = (name, manifests) => ({
  apiVersion: Work.apiVersion,
  kind: Work.kind,
  metadata: keyOf(name),
  spec: { workload: { manifests } },
});

export const readWork = (cluster, name) => cluster.api.get(Work, keyOf(name));

export const namespaceOf = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

/** What `kubectl get -o yaml` prints, parsed. */
export async function exportOf(cluster, ...args) {
  return parseYaml(await cluster.kubectl('get', ...args, '-o', 'yaml'))[0];
}

/** `kubectl <verb> -f`. */
export function kubectlWith(cluster, verb, items) {
  const file = join(cluster.controlPlane.folder, 'manifests.json');
  writeFileSync(file, stringifyJson({ apiVersion: 'v1', kind: 'List', items }));
  return cluster.kubectl(verb, '-f', file);
}

/** The message of each manifest that is not applied. */
async function failuresOf(cluster, name) {
  const { status } = await readWork(cluster, name);
  if (!status?.manifestConditions) return ['no status'];
  return status.manifestConditions
    .map(({ conditions }) => conditions.find(({ type }) => type === 'Applied'))
    .filter((applied) => applied?.status !== 'True')
    .map((applied) => applied?.message ?? 'not tried');
}

/** Runs passes until every manifest is applied, and returns all their writes. */
export async function converge(cluster, running, name) {
  const writes = [];
  await expect
    .poll(
      async () => {
        const { body } = await running.reconcile(keyOf(name));
        writes.push(...(body.writes ?? []));
        return { outcome: body.outcome, failures: await failuresOf(cluster, name) };
      },
      { interval: 500 },
    )
    .toEqual({ outcome: 'done', failures: [] });
  return writes;
}

/** Adds to the default role, as an operator would. */
export function allow(cluster, resourcesByGroup) {
  const verbs = ['get', 'create', 'patch', 'delete'];
  const rules = Object.entries(resourcesByGroup).map(([group, resources]) => ({
    apiGroups: [group],
    resources,
    verbs,
  }));
  const extra = grant({ scope: 'ClusterRole', name: 'work-extra', rules, account: 'work', namespace: 'zeroloop' });
  return installRbac(cluster.controlPlane, extra);
}

const pod = (app, more = '') =>
  `{metadata: {labels: {app: ${app}}}, spec: {containers: [{name: main, image: "shop:1", ports: [{containerPort: 80}]}], ${more}}}`;

/** An application as its author wrote it. */
export const shop = (namespace) =>
  parseYaml(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {"9": "<a&b>", "10": "\\u2028é\\b\\f", gone: x}}
---
{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {word: sesame}}
---
{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {type: NodePort, selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, selector: {app: db}, ports: [{port: 80}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: shop}, spec: {containers: [{name: main, image: "shop:1"}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, template: ${pod('web')}}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: logs}, spec: {selector: {matchLabels: {app: logs}}, template: ${pod('logs')}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template: ${pod('db')}
  volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: ${pod('migrate', 'restartPolicy: Never')}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec: {schedule: "0 0 1 1 *", suspend: true, jobTemplate: {spec: {template: ${pod('report', 'restartPolicy: Never')}}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: db}
spec: {podSelector: {}, ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]}
`).map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));

export const referencesTo = (manifests) => manifests.map(({ kind, metadata }) => `${kind}/${metadata.name}`);

export const WIDGET_CRD = parseYaml(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com, creationTimestamp: null}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                serial: {type: integer, format: int64}
                colour: {type: string}
                parts: {type: array, items: {type: object, additionalProperties: {type: string}}}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
status: {acceptedNames: {kind: "", plural: ""}, conditions: null, storedVersions: null}
`)[0];

export const widgetOf = (namespace, spec) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: 'first', namespace },
  spec,
});

export const WORKLOAD_CONTROLLERS = [
  ...['deployment', 'replicaset', 'statefulset', 'daemonset', 'job', 'cronjob', 'garbagecollector'],
  ...['persistentvolume-binder', 'pvc-protection', 'serviceaccount', 'serviceaccount-token', 'clusterrole-aggregation'],
];

/** Waits until the controllers have acted on all that `shop` holds. */
export async function controllersHaveActed(cluster, namespace) {
  await eventually(async () => {
    const { items } = await exportOf(cluster, '-n', namespace, 'deployment,statefulset,daemonset,job');
    expect(items).not.toEqual([]);
    for (const { kind, metadata, status } of items) {
      expect(status).toMatchObject(kind === 'Job' ? { active: 1 } : { observedGeneration: metadata.generation });
    }
  });
}
