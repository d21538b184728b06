import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Api } from '../../shared/api/api.ts';
import { createApi } from '../../shared/api/client.ts';
import { httpCluster } from '../../shared/api/cluster.ts';
import { bundleFunction } from '../build/bundle.ts';
import {
  type ControlPlane,
  crdsOf,
  findPrograms,
  installAccount,
  programSettings,
  realCrds,
  startControlPlane,
} from '../cluster/index.ts';
import type { FunctionSource } from '../functions.ts';
import type { DispatchOptions } from '../sandbox/dispatcher.ts';
import { type Dispatch, dispatch } from './dispatch.ts';
import { type ApiProxy, startProxy } from './proxy.ts';
import { type RunningFunction, type RunOptions, runBundle } from './running-function.ts';

const NAMESPACE = 'zeroloop';

export interface ClusterOptions {
  /** Their CRDs and RBAC are installed. */
  functions?: FunctionSource[];
  /** kube-controller-manager's, such as `garbagecollector` and `namespace`. Default: none. */
  controllers?: string[];
}

export interface TestCluster extends Pick<ControlPlane, 'kubeconfig' | 'connection' | 'apply' | 'restartApiServer'> {
  /** The administrator's, as are `kubeconfig` and `connection`. */
  api: Api;
  /** For other users' credentials. */
  controlPlane: ControlPlane;
  /** Gives what kubectl printed, or rejects with its complaint. */
  kubectl(...args: string[]): Promise<string>;
  /** Installs CRDs by name from the folder `ZEROLOOP_TEST_CRDS`. */
  installCrds(...names: string[]): Promise<void>;
  /** The path of a kubeconfig with the function's own rights here, for a function that runs in another cluster. */
  kubeconfigFor(source: FunctionSource, options?: Pick<RunOptions, 'via'>): Promise<string>;
  /** Starts one more process of the function's bundle. */
  run(source: FunctionSource, options?: RunOptions): Promise<RunningFunction>;
  /** Wakes the functions as Knative would: by watches, alarms and sweeps, through a Broker, from zero. */
  dispatch(sources: FunctionSource[], options?: DispatchOptions): Promise<Dispatch>;
  proxy(): Promise<ApiProxy>;
  /** Stops all that was started through this cluster. */
  stop(): Promise<void>;
}

export async function startCluster({ functions = [], controllers }: ClusterOptions = {}): Promise<TestCluster> {
  const plane = await startControlPlane({ crds: crdsOf(functions), controllers });
  const cleanUps: (() => Promise<unknown>)[] = [plane.stop];

  const accountOf = oncePerFunction(async (source) => {
    if (!functions.some(({ entry }) => entry === source.entry)) await plane.installCrds(crdsOf([source]));
    return installAccount(plane, source.definition, NAMESPACE);
  });
  let bundles = 0;
  const bundleOf = oncePerFunction(async ({ definition, entry }) => {
    const bundle = join(plane.folder, `bundle-${++bundles}`, `${definition.name}.js`);
    await bundleFunction(entry, bundle);
    return bundle;
  });

  const cluster: TestCluster = {
    api: createApi({ cluster: httpCluster(plane.connection) }),
    kubeconfig: plane.kubeconfig,
    connection: plane.connection,
    controlPlane: plane,
    apply: plane.apply,
    restartApiServer: plane.restartApiServer,
    installCrds: async (...names) => plane.installCrds(realCrds(names)),
    async kubectl(...args): Promise<string> {
      const { kubectl } = await findPrograms(['kubectl']);
      const env = { ...process.env, KUBECONFIG: plane.kubeconfig, KUBECACHEDIR: join(plane.folder, 'kubectl-cache') };
      const running = promisify(execFile)(kubectl, args, { env, maxBuffer: 64 * 2 ** 20 });
      running.child.stdin?.end();
      return (await running).stdout;
    },
    kubeconfigFor: async (source, { via } = {}) => plane.kubeconfigFor(await accountOf(source), { server: via?.url }),
    async run(source, options = {}): Promise<RunningFunction> {
      const [bundle, kubeconfig] = await Promise.all([bundleOf(source), cluster.kubeconfigFor(source, options)]);
      const programs = await programSettings(source.definition);
      const env = { KUBECONFIG: kubeconfig, ZEROLOOP_NAMESPACE: NAMESPACE, ...programs, ...options.env };
      const running = await runBundle(source.definition, bundle, { ...options, env });
      cleanUps.push(running.kill);
      return running;
    },
    async dispatch(sources, options = {}): Promise<Dispatch> {
      const dispatcher = await dispatch({ ...cluster, bundleOf }, sources, options);
      cleanUps.push(dispatcher.stop);
      return dispatcher;
    },
    async proxy(): Promise<ApiProxy> {
      const proxy = await startProxy(plane.server, plane.authority);
      cleanUps.push(proxy.stop);
      return proxy;
    },
    async stop(): Promise<void> {
      for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
    },
  };

  try {
    await plane.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
    await Promise.all(functions.map(accountOf));
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

function oncePerFunction<T>(make: (source: FunctionSource) => Promise<T>): (source: FunctionSource) => Promise<T> {
  const made = new Map<string, Promise<T>>();
  return (source) => {
    const result = made.get(source.entry) ?? make(source);
    made.set(source.entry, result);
    return result;
  };
}
