import { globalAgent } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { bundleFunction } from '../../../cli/build/bundle.ts';
import { type Child, programSettings, startChild } from '../../../cli/cluster/index.ts';
import { builtInFunctions, type FunctionSource } from '../../../cli/functions.ts';
import { servingOf } from '../../../cli/manifests/service.ts';
import { portIn } from '../../../cli/sandbox/launch.ts';
import { type LogLine, startCluster, type TestCluster } from '../../../cli/testing/index.ts';
import type { Kind, KubeObject } from '../../../shared/api/kind.ts';
import { watchKind } from '../../../shared/source/watch.ts';

export interface Pod {
  child: Child;
  url: string;
  /** One for each run. */
  runs: LogLine[];
}

interface PodSpec {
  containerConcurrency: number;
  containers: { resources: { limits: { memory: string } } }[];
}

export function sourceOf(name: string): FunctionSource {
  const source = builtInFunctions.find(({ definition }) => definition.name === name);
  if (!source) throw new Error(`there is no function named ${name}`);
  return source;
}

export async function withCluster<T>(
  functions: FunctionSource[],
  work: (cluster: TestCluster) => Promise<T>,
): Promise<T> {
  const cluster = await startCluster({ functions });
  try {
    return await work(cluster);
  } finally {
    await cluster.stop();
  }
}

/** What the function's Service allows one pod. */
export function limitsOf({ definition }: FunctionSource): { requests: number; mib: number } {
  const [service] = servingOf(definition, { namespace: 'zeroloop', image: '' });
  const { spec } = (service?.spec as { template: { spec: PodSpec } } | undefined)?.template ?? {};
  const mib = /^(\d+)Mi$/.exec(spec?.containers[0]?.resources.limits.memory ?? '')?.[1];
  if (!spec || !mib) throw new Error(`the Service of ${definition.name} has no memory limit in Mi`);
  return { requests: spec.containerConcurrency, mib: Number(mib) };
}

/** Meanwhile this process sends any one address at most so many requests at a time, as Knative does a pod. */
export async function withConcurrency<T>(requests: number, work: () => Promise<T>): Promise<T> {
  const before = globalAgent.maxSockets;
  globalAgent.maxSockets = requests;
  try {
    return await work();
  } finally {
    globalAgent.maxSockets = before;
  }
}

/** Does all that precedes a start, so that the returned function can be timed. Unlike `cluster.run`, gives the pid. */
export async function podsOf(
  cluster: TestCluster,
  source: FunctionSource,
): Promise<(env: NodeJS.ProcessEnv) => Promise<Pod>> {
  const file = join(cluster.controlPlane.folder, `${source.definition.name}.js`);
  await bundleFunction(source.entry, file);
  const base = {
    HOST: '127.0.0.1',
    PORT: '0',
    KUBECONFIG: await cluster.kubeconfigFor(source),
    ...(await programSettings(source.definition)),
  };
  return (env) =>
    new Promise((resolve, reject) => {
      const child = startChild(process.execPath, [file], { env: { ...base, ...env } });
      const runs: LogLine[] = [];
      createInterface({ input: child.stdout }).on('line', (line) => {
        const port = portIn(line);
        if (port) resolve({ child, url: `http://127.0.0.1:${port}`, runs });
        else if (line.includes('"durationMs"')) runs.push(JSON.parse(line));
      });
      void child.exited.then(() => reject(child.failure()));
    });
}

/** Reports each addition and update from now on, until the returned function is called. */
export async function observe(
  { connection }: TestCluster,
  kinds: Kind[],
  onChange: (object: KubeObject, isNew: boolean) => void,
): Promise<() => void> {
  const stopping = new AbortController();
  for (const kind of kinds) {
    await new Promise<void>((onWatching, onError) =>
      watchKind({
        connection,
        kind,
        wholeObjects: true,
        signal: stopping.signal,
        onList() {},
        onWatching,
        onError,
        onChange: (type, object) => type !== 'delete' && onChange(object, type === 'add'),
      }),
    );
  }
  return () => stopping.abort();
}

/** Calls `work` with 0 to `count - 1`, with `width` calls under way. */
export async function inParallel(count: number, width: number, work: (index: number) => unknown): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, worker));
}

/** An Application's note of rest holds only under the settings that it was left with. This one changes nothing else. */
export const OUTDATES_NOTES = { ZEROLOOP_APPLICATION_REF_OBJECTS_SCOPE: 'cluster' };
