// Runs KubeVela's own controller until every example has come to rest.
import { Agent, createServer, request } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { listenOnLoopback, startChild } from '../../../cli/cluster/index.ts';
import { listAt, reportReady } from './readiness.ts';
import { APPLICATIONS } from './snapshot.ts';

const QUIET_MS = 15_000;
/** A step that waits is looked at again only after a back-off of up to a minute. */
const QUIET_WHILE_WAITING_MS = 65_000;
const LIMIT_MS = 10 * 60_000;
const GATEWAY_PATH = /^\/apis\/cluster\.core\.oam\.dev\/v1alpha1\/clustergateways\/([^/]+)\/proxy(.*)$/;
const GATES = [
  'ZstdResourceTracker',
  'ZstdApplicationRevision',
  'MultiStageComponentApply',
  'PreDispatchDryRun',
  'InformerCacheFilterUnnecessaryFields',
  'SharedDefinitionStorageForApplicationRevision',
  'DisableWorkflowContextConfigMapCache',
];
/** The Helm chart's defaults, less leader election, the admission webhooks and every listening port. */
const FLAGS = [
  '--metrics-addr=0',
  '--health-addr=0',
  '--use-webhook=false',
  '--optimize-mark-with-prob=0.1',
  '--optimize-disable-component-revision',
  '--application-revision-limit=2',
  '--definition-revision-limit=2',
  '--application-re-sync-period=5m',
  '--concurrent-reconciles=4',
  '--kube-api-qps=400',
  '--kube-api-burst=600',
  '--max-workflow-wait-backoff-time=60',
  '--max-workflow-failed-backoff-time=300',
  '--max-workflow-step-error-retry-times=10',
  ...GATES.map((gate) => `--feature-gates=${gate}=true`),
];

export async function runGo(program, world) {
  const gateway = await startGateway(world);
  const { writeKubeconfig, folder } = world.hub.controlPlane;
  const KUBECONFIG = writeKubeconfig({ server: gateway.url, user: { token: world.clusters[0].token } });
  const controller = startChild(program, FLAGS, { cwd: folder, env: { KUBECONFIG, HOME: folder } });
  try {
    const end = Date.now() + LIMIT_MS;
    let last = { progress: '', at: Date.now() };
    for (let quietMs = QUIET_MS; Date.now() - last.at < quietMs; ) {
      if (!controller.isRunning() || Date.now() > end) throw controller.failure();
      await sleep(1500);
      await reportReady(world);
      const applications = await listAt(world.hub, APPLICATIONS);
      const progress = JSON.stringify(applications.map(progressOf));
      const isAnyUnseen = applications.some(({ status }) => !status);
      if (isAnyUnseen || progress !== last.progress) last = { progress, at: Date.now() };
      const isAnyWaiting = applications.some(({ status }) =>
        status?.workflow?.steps?.some(({ reason }) => reason === 'Wait'),
      );
      quietMs = isAnyWaiting ? QUIET_WHILE_WAITING_MS : QUIET_MS;
    }
  } finally {
    await controller.stop();
    gateway.stop();
  }
}

/** Leaves out what a step's endless retries change. */
function progressOf({ status }) {
  const succeeded = status?.workflow?.steps?.filter(({ phase }) => phase === 'succeeded');
  return [status?.status === 'running', status?.services, status?.appliedResources?.length, succeeded?.length];
}

/** Stands in for cluster-gateway: sends a member's requests to that member, and the rest to the control plane. */
async function startGateway({ hub, clusters }) {
  const agent = new Agent({ keepAlive: true });
  const server = createServer(await hub.controlPlane.authority.issueServer(), (incoming, response) => {
    const [, name = 'local', path = incoming.url] = GATEWAY_PATH.exec(incoming.url) ?? [];
    const target = clusters.find(({ names }) => name in names);
    if (incoming.headers.authorization !== `Bearer ${clusters[0].token}`) return void response.writeHead(401).end();
    if (!target) return void response.writeHead(404).end();
    const { host: _host, ...headers } = { ...incoming.headers, authorization: `Bearer ${target.token}` };
    const { server: url, authority } = target.cluster.controlPlane;
    const options = { method: incoming.method, path, headers, agent, ca: authority.cert };
    const outgoing = request(url, options, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    incoming.pipe(outgoing.on('error', () => response.destroy()));
  });
  server.keepAliveTimeout = 0;
  return {
    url: `https://127.0.0.1:${await listenOnLoopback(server)}`,
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
