// Runs KubeVela's own controller until every Application has come to rest.
import { Agent, createServer, request } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { listenOnLoopback, startChild } from '../../../cli/cluster/index.ts';
import { listAt, reportReady } from './readiness.ts';
import { APPLICATIONS } from './snapshot.ts';
import { hasTimerRunning } from './timers.ts';

/** At least 15 s, and longer on a busy machine, where each look takes longer. */
const QUIET_LOOKS = 10;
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
  '--optimize-disable-component-revision',
  '--application-revision-limit=2',
  '--definition-revision-limit=2',
  '--application-re-sync-period=5m',
  '--concurrent-reconciles=4',
  '--kube-api-qps=400',
  '--kube-api-burst=600',
  '--max-workflow-failed-backoff-time=300',
  '--max-workflow-step-error-retry-times=10',
  ...GATES.map((gate) => `--feature-gates=${gate}=true`),
];
/** These only bring forward what would happen anyway, so that a quiet spell means rest. The chart has 60 and 0.1. */
const HASTE = ['--max-workflow-wait-backoff-time=5', '--optimize-mark-with-prob=1'];

export async function startGo(program, world) {
  const gateway = await startGateway(world);
  const { writeKubeconfig, folder } = world.hub.controlPlane;
  const KUBECONFIG = writeKubeconfig({ server: gateway.url, user: { token: world.clusters[0].token } });
  const controller = startChild(program, [...FLAGS, ...HASTE], { cwd: folder, env: { KUBECONFIG, HOME: folder } });
  return {
    settle: () => settle(controller, world),
    async stop() {
      await controller.stop();
      gateway.stop();
    },
  };
}

async function settle(controller, world) {
  const end = Date.now() + LIMIT_MS;
  for (let [last, quiet] = ['', 0]; quiet < QUIET_LOOKS; quiet++) {
    if (!controller.isRunning() || Date.now() > end) throw controller.failure();
    await sleep(1500);
    await reportReady(world);
    const applications = await listAt(world.hub, APPLICATIONS);
    const progress = JSON.stringify(applications.map(progressOf));
    const isBusy = !(await hasBegun(world)) || applications.some((each) => !each.status || hasTimerRunning(each));
    if (isBusy || progress !== last) [last, quiet] = [progress, -1];
  }
}

/** After a switch every Application has a status already, but only this controller gives a definition its schema. */
async function hasBegun({ hub }) {
  const [first] = await listAt(hub, '/apis/core.oam.dev/v1beta1/traitdefinitions?limit=1');
  return Boolean(first.status?.configMapRef);
}

/** Leaves out what a step's endless retries change. */
function progressOf({ status }) {
  const steps = status?.workflow?.steps?.flatMap((step) => [step, ...(step.subSteps ?? [])]);
  const past = steps?.filter(({ phase }) => ['succeeded', 'suspending'].includes(phase));
  return [status?.status === 'running', status?.services, status?.appliedResources?.length, past?.length];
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
