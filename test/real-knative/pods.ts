// Stands in for the kubelet and for Serving's controller: runs what the cluster holds, and reports it as ready.
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { bundleFunction } from '../../cli/build/bundle.ts';
import { eventually } from '../../cli/cluster/eventually.ts';
import { programSettings } from '../../cli/cluster/index.ts';
import { noticeOf } from '../../cli/sandbox/notice.ts';
import { hostOf } from './network.ts';
import { PROGRAMS, QUEUE_PROXY, SETTINGS } from './programs.ts';

export const QUEUE_PORT = 8012;
const AS_KUBELET = { 'user-agent': 'kube-probe/1.34' };

export const programOf = (deployment) => PROGRAMS[deployment.spec.template.spec.containers[0].image];

/** With the Deployment's own settings and account. */
export async function runDeployment(world, deployment) {
  const { name, namespace, generation } = deployment.metadata;
  const { serviceAccountName, containers } = deployment.spec.template.spec;
  const program = programOf(deployment);
  const fields = { 'metadata.name': name, 'metadata.namespace': namespace };
  const env = (containers[0].env ?? []).map(({ name, value, valueFrom }) => [
    name,
    value ?? fields[valueFrom?.fieldRef?.fieldPath] ?? '',
  ]);
  const run = await world.network.startPod(program, [8080, 8443]);
  const child = run([join(SETTINGS.bin.path, program)], {
    ...Object.fromEntries(env),
    KUBECONFIG: await world.plane.kubeconfigFor({ name: serviceAccountName, namespace }),
  });
  world.programs.set(program, child);
  const { httpGet } = containers[0].readinessProbe;
  // A webhook is ready once it refuses something, which is checked by the caller.
  if (httpGet.scheme !== 'HTTPS') await untilReady(world, program, 8080, join('/', httpGet.path), AS_KUBELET);
  await world.patch(`/apis/apps/v1/namespaces/${namespace}/deployments/${name}/status`, {
    status: {
      observedGeneration: generation,
      ...{ replicas: 1, readyReplicas: 1, availableReplicas: 1 },
      conditions: [{ type: 'Available', status: 'True' }],
    },
  });
}

/** The function's bundle behind queue-proxy, both set up from the Service as the webhook left it. */
export async function runService(world, { definition, entry }) {
  const { name } = definition;
  const path = `/apis/serving.knative.dev/v1/namespaces/zeroloop/services/${name}`;
  const { metadata, spec } = await world.get(path);
  const { serviceAccountName, containerConcurrency, timeoutSeconds, containers } = spec.template.spec;
  const [{ env, readinessProbe }] = containers;
  const bundle = join(world.plane.folder, name, `${name}.js`);
  await bundleFunction(entry, bundle);
  const run = await world.network.startPod(name, [QUEUE_PORT]);
  const container = run([process.execPath, bundle], {
    ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
    ...(await programSettings(definition)),
    PORT: '8080',
    K_SERVICE: name,
    KUBECONFIG: await world.plane.kubeconfigFor({ name: serviceAccountName, namespace: 'zeroloop' }),
  });
  createInterface({ input: container.stdout }).on('line', (line) => {
    const { run } = noticeOf(line);
    if (run) world.runs.push(run);
  });
  const httpGet = { ...readinessProbe.httpGet, host: '127.0.0.1', port: 8080, scheme: 'HTTP' };
  const sidecar = run([join(SETTINGS.bin.path, QUEUE_PROXY)], {
    CONTAINER_CONCURRENCY: containerConcurrency,
    REVISION_TIMEOUT_SECONDS: timeoutSeconds,
    QUEUE_SERVING_PORT: QUEUE_PORT,
    QUEUE_SERVING_TLS_PORT: 8112,
    USER_PORT: 8080,
    SERVING_READINESS_PROBE: JSON.stringify({ ...readinessProbe, httpGet }),
    SERVING_LOGGING_CONFIG: '',
    SERVING_LOGGING_LEVEL: 'info',
    SERVING_NAMESPACE: 'zeroloop',
    SERVING_CONFIGURATION: name,
    SERVING_REVISION: `${name}-00001`,
    SERVING_POD: name,
    SERVING_POD_IP: '127.0.0.1',
  });
  world.programs.set(`${QUEUE_PROXY} (${name})`, sidecar);
  world.containers.set(name, container);
  await untilReady(world, name, QUEUE_PORT, '/', { ...AS_KUBELET, 'k-network-probe': 'queue' });
  const url = `http://${hostOf(name, 'zeroloop')}`;
  const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: metadata.creationTimestamp }];
  await world.patch(`${path}/status`, {
    status: { observedGeneration: metadata.generation, url, address: { url }, conditions },
  });
}

function untilReady({ network }, pod, ...probe) {
  return eventually(async () => {
    const status = await network.probe(pod, ...probe).catch((error) => error.message);
    if (!(status < 300)) throw new Error(`${pod} is not ready: ${status}`);
  });
}
