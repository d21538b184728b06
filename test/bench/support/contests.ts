// For each Go controller: how it is run, and a piece of work that it and our function both do.
import type { Crd } from '../../../cli/cluster/index.ts';
import type { TestCluster } from '../../../cli/testing/index.ts';
import { ChaosEngine, ChaosSchedule } from '../../../functions/chaos-schedule/kinds.ts';
import { Cluster, Remedy } from '../../../functions/remedy/kinds.ts';
import { AppliedWork, Work } from '../../../functions/work/kinds.ts';
import type { Kind, KubeObject } from '../../../shared/api/kind.ts';
import { chaosSchedule, memberCluster, workOf } from './objects.ts';

export interface Contest {
  function: string;
  peer: string;
  /** Names the peer's program. */
  setting: string;
  /** They turn off every port, and leader election. */
  flags(kubeconfig: string): string[];
  /** Between changes. It lets echoes die out, and keeps the peer below its client's rate limit. */
  pauseMs: number;
  /** Those that either side writes. */
  kinds: Kind[];
  prepare?(cluster: TestCluster): Promise<unknown>;
  /** Makes the first change to `name` when `turn` is 0, and after that a further one. */
  change(cluster: TestCluster, name: string, turn: number): Promise<KubeObject>;
  isResult(object: KubeObject, name: string, turn: number): boolean;
}

const DNS = 'ServiceDomainNameResolutionReady';
const isDnsDown = (turn: number): boolean => turn % 2 === 0;

/** Karmada's manager waits for these even when remedy is its only controller. */
const KARMADA_KINDS = [
  ['config.karmada.io/v1alpha1', 'ResourceInterpreterCustomization', 'resourceinterpretercustomizations', 'Cluster'],
  [
    'config.karmada.io/v1alpha1',
    'ResourceInterpreterWebhookConfiguration',
    'resourceinterpreterwebhookconfigurations',
    'Cluster',
  ],
  ['policy.karmada.io/v1alpha1', 'PropagationPolicy', 'propagationpolicies', 'Namespaced'],
  ['policy.karmada.io/v1alpha1', 'ClusterPropagationPolicy', 'clusterpropagationpolicies', 'Cluster'],
  ['work.karmada.io/v1alpha2', 'ResourceBinding', 'resourcebindings', 'Namespaced'],
  ['work.karmada.io/v1alpha2', 'ClusterResourceBinding', 'clusterresourcebindings', 'Cluster'],
];

export const CONTESTS: Contest[] = [
  {
    function: 'remedy',
    peer: 'Karmada',
    setting: 'ZEROLOOP_TEST_GO_KARMADA',
    flags: () => [
      '--controllers=remedy',
      '--leader-elect=false',
      '--metrics-bind-address=0',
      '--health-probe-bind-address=0',
      // Otherwise its start would be spent waiting for its own rate limit.
      '--kube-api-qps=1000',
      '--kube-api-burst=1000',
    ],
    pauseMs: 100,
    kinds: [Cluster],
    async prepare({ api, controlPlane }) {
      await controlPlane.installCrds(KARMADA_KINDS.map(emptyCrd));
      const clusterConditionMatch = { conditionType: DNS, operator: 'Equal', conditionStatus: 'False' };
      const spec = { actions: ['TrafficControl'], decisionMatches: [{ clusterConditionMatch }] };
      await api.create(Remedy, { metadata: { name: 'dns' }, spec });
    },
    async change(cluster, name, turn) {
      if (turn === 0) await cluster.api.create(Cluster, memberCluster(name));
      const status = isDnsDown(turn) ? 'False' : 'True';
      const condition = {
        type: DNS,
        status,
        reason: 'Probed',
        message: '',
        lastTransitionTime: '2020-01-01T00:00:00Z',
      };
      return patch(cluster, `${Cluster.apiVersion}/clusters/${name}/status`, { status: { conditions: [condition] } });
    },
    isResult: ({ metadata, status }, name, turn) =>
      metadata.name === name &&
      Boolean((status as { remedyActions?: string[] } | undefined)?.remedyActions?.length) === isDnsDown(turn),
  },
  {
    function: 'chaos-schedule',
    peer: 'Litmus',
    setting: 'ZEROLOOP_TEST_GO_CHAOS_SCHEDULER',
    flags: () => ['--metrics-bind-address=0', '--health-probe-bind-address=0'],
    pauseMs: 150,
    kinds: [ChaosSchedule, ChaosEngine],
    change: ({ api }, name, turn) => api.create(ChaosSchedule, chaosSchedule(`${name}-${turn}`, { now: true })),
    isResult: ({ kind, metadata }, name, turn) =>
      kind === ChaosEngine.kind && metadata.ownerReferences?.[0]?.name === `${name}-${turn}`,
  },
  {
    function: 'work',
    peer: 'Work API',
    setting: 'ZEROLOOP_TEST_GO_WORK',
    flags: (kubeconfig) => ['--metrics-addr=0', '--work-namespace=default', `--hub-kubeconfig=${kubeconfig}`],
    // Five calls a second to the hub, which no flag raises.
    pauseMs: 450,
    kinds: [Work, AppliedWork],
    change: (cluster, name, turn) =>
      turn === 0
        ? cluster.api.create(Work, workOf(name, '0'))
        : patch(cluster, `${Work.apiVersion}/namespaces/default/works/${name}`, workOf(name, String(turn))),
    isResult: ({ kind, metadata, status }, name, turn) =>
      kind === Work.kind &&
      metadata.name === name &&
      ((status as { conditions?: Record<string, unknown>[] } | undefined)?.conditions ?? []).some(
        (each) => each.type === 'Applied' && each.status === 'True' && each.observedGeneration === turn + 1,
      ),
  },
];

/** With no read before it, which would be timed too. */
async function patch({ connection }: TestCluster, path: string, changes: object): Promise<KubeObject> {
  const headers = { 'content-type': 'application/merge-patch+json' };
  const call = { method: 'PATCH', path: `/apis/${path}`, headers, body: JSON.stringify(changes) };
  const { status, body } = await connection.send(call);
  if (status !== 200) throw new Error(`cannot patch ${path}: ${body}`);
  return JSON.parse(body);
}

function emptyCrd([apiVersion = '', kind, plural = '', scope]: string[]): Crd {
  const [group = '', name = ''] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const spec = { group, scope, names: { kind, plural }, versions: [{ name, served: true, storage: true, schema }] };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec,
  };
}
