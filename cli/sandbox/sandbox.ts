import { once } from 'node:events';
import { join } from 'node:path';
import { bundleFunction } from '../build/bundle.ts';
import {
  CLUSTER_PROGRAMS,
  type ControlPlane,
  crdsOf,
  findPrograms,
  installAccount,
  programSettings,
  startControlPlane,
} from '../cluster/index.ts';
import type { FunctionSource } from '../functions.ts';
import { bannerText } from './banner.ts';
import { confirmConverged } from './converge.ts';
import { type Dispatcher, type DispatcherOptions, startDispatcher } from './dispatcher.ts';
import { applyExamples } from './examples.ts';
import { launchBundle } from './launch.ts';
import { formatNotice } from './log.ts';
import type { Notice } from './notice.ts';

export interface SandboxOptions {
  functions: FunctionSource[];
  /** Holds one folder of YAML files for each function. */
  examples: string;
  /** End once the examples have converged, and reject if they do not. */
  once: boolean;
  /** Ends the sandbox, which then rejects unless it had no more to do. */
  signal: AbortSignal;
  colour: boolean;
  print(text: string): void;
}

const CONTROLLERS = ['garbagecollector', 'namespace'];
const ONCE_TIMEOUT_MS = 120_000;
/** The sandbox decides these. Above all, a kubeconfig left in the shell must not lead a function to a real cluster. */
const NOT_INHERITED = /_KUBECONFIG$|^ZEROLOOP_(NAMESPACE|INSTANCE|TEST_.*)$/;

/** However it ends, it has stopped every process that it started. */
export async function runSandbox(options: SandboxOptions): Promise<void> {
  const { functions, signal, print } = options;
  const { kubectl } = await findPrograms(CLUSTER_PROGRAMS);
  print('Starting etcd, kube-apiserver and kube-controller-manager on loopback...');
  const plane = await startControlPlane({ crds: crdsOf(functions), controllers: CONTROLLERS, signal });
  const definitions = functions.map(({ definition }) => definition);
  const names = definitions.map(({ name }) => name);
  const look = { colour: options.colour, nameWidth: Math.max(...[...names, 'sandbox'].map(({ length }) => length)) };
  const notices: Notice[] = [];
  const earlyLines: string[] = [];
  let log = (line: string): void => void earlyLines.push(line);
  let dispatcher: Dispatcher | undefined;
  try {
    dispatcher = await startDispatcher({
      functions,
      connection: plane.connection,
      env: inheritedSettings(process.env),
      launch: await install(plane, functions),
      notify(notice): void {
        if (options.once) notices.push(notice);
        log(formatNotice(notice, new Date(), look));
      },
    });
    const subjects = await applyExamples(plane, definitions, options.examples);
    const { urlOf, brokerUrl } = dispatcher;
    const urls = names.map((name): [string, string] => [name, urlOf(name)]);
    print(bannerText({ kubeconfig: plane.kubeconfig, kubectl, subjects, urls: [...urls, ['Broker', brokerUrl]] }));
    if (!options.once) print('Ctrl-C stops everything and deletes the cluster.\n');
    for (const line of earlyLines) print(line);
    log = print;

    if (options.once) {
      await confirmConverged(dispatcher, subjects, notices, { timeoutMs: ONCE_TIMEOUT_MS, signal });
      print(`\n${subjects.length} examples have converged, an alarm has rung, and every function is back at zero.`);
    } else if (!signal.aborted) await once(signal, 'abort');
  } finally {
    await dispatcher?.stop();
    await plane.stop();
  }
}

/** Builds each function and gives it the account that it is shipped with. */
async function install(plane: ControlPlane, functions: FunctionSource[]): Promise<DispatcherOptions['launch']> {
  const bundleOf = ({ definition }: FunctionSource): string => join(plane.folder, 'dist', `${definition.name}.js`);
  const settings = new Map<FunctionSource, Record<string, string>>();
  for (const source of functions) {
    await bundleFunction(source.entry, bundleOf(source));
    const KUBECONFIG = await plane.kubeconfigFor(await installAccount(plane, source.definition));
    settings.set(source, { KUBECONFIG, ...(await programSettings(source.definition)) });
  }
  return (source, env, onLine) => {
    const own = settings.get(source);
    if (!own) throw new Error(`${source.definition.name} has not been installed`);
    return launchBundle([bundleOf(source)], { ...env, ...own }, onLine);
  };
}

function inheritedSettings(env: NodeJS.ProcessEnv): Record<string, string> {
  const names = Object.keys(env).filter((name) => name.startsWith('ZEROLOOP_') && !NOT_INHERITED.test(name));
  return Object.fromEntries(names.map((name) => [name, env[name] ?? '']));
}
