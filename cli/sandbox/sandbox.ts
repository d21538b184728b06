import type { FunctionDefinition } from '../../shared/function.ts';
import {
  CLUSTER_PROGRAMS,
  crdsOf,
  findPrograms,
  installAccount,
  programSettings,
  startControlPlane,
} from '../cluster/index.ts';
import { bannerText } from './banner.ts';
import { confirmConverged, hasAlarmRung, type Subject } from './converge.ts';
import { applyExamples } from './examples.ts';
import { type DevOptions, ONCE_TIMEOUT_MS, runSession, type Stage } from './session.ts';

const CONTROLLERS = ['garbagecollector', 'namespace'];
/** The sandbox decides these. Above all, a kubeconfig left in the shell must not lead a function to a real cluster. */
const NOT_INHERITED = /_KUBECONFIG$|^ZEROLOOP_(NAMESPACE|INSTANCE|TEST_.*)$/;

/** Runs the functions and their examples. However it ends, it has stopped every process that it started. */
export async function runSandbox(options: DevOptions): Promise<void> {
  const { functions, signal, print } = options;
  const { kubectl } = await findPrograms(CLUSTER_PROGRAMS);
  print('Starting etcd, kube-apiserver and kube-controller-manager on loopback...');
  const plane = await startControlPlane({ crds: crdsOf(functions), controllers: CONTROLLERS, signal });
  let subjects: Subject[] = [];
  const stage: Stage = {
    connection: plane.connection,
    folder: plane.folder,
    alarms: 'stored',
    async admit(source): Promise<NodeJS.ProcessEnv> {
      const isReloaded = !functions.includes(source);
      if (isReloaded) await plane.installCrds(crdsOf([source]));
      const KUBECONFIG = await plane.kubeconfigFor(await installAccount(plane, source.definition));
      return {
        ...inheritedSettings(source.definition, process.env),
        KUBECONFIG,
        ...(await programSettings(source.definition)),
      };
    },
    async open({ urlOf, brokerUrl }): Promise<string> {
      subjects = await applyExamples(plane, functions);
      const urls = functions.map(({ definition: { name } }): [string, string] => [name, urlOf(name)]);
      const { kubeconfig } = plane;
      const banner = bannerText({ kubeconfig, kubectl, subjects, urls: [...urls, ['Broker', brokerUrl]] });
      return options.once ? banner : `${banner}\nCtrl-C stops everything and deletes the cluster.\n`;
    },
    async confirm(dispatcher, notices): Promise<string> {
      if (subjects.length === 0) throw new Error('nothing to check: put an object in examples/<function>/*.yaml');
      await confirmConverged(dispatcher, subjects, notices, { timeoutMs: ONCE_TIMEOUT_MS, signal });
      const examples = subjects.length === 1 ? '1 example has' : `${subjects.length} examples have`;
      const alarm = hasAlarmRung(notices) ? 'an alarm has rung' : 'no alarm was due';
      return `${examples} converged, ${alarm}, and every function is back at zero.`;
    },
  };
  await runSession(stage, options).finally(plane.stop);
}

export function inheritedSettings(definition: FunctionDefinition, env: NodeJS.ProcessEnv): Record<string, string> {
  const clusters = (definition.clusters ?? []).map(({ variable }) => variable);
  const names = Object.keys(env).filter(
    (name) => /^(ZEROLOOP|OTEL)_/.test(name) && !NOT_INHERITED.test(name) && !clusters.includes(name),
  );
  return Object.fromEntries(names.map((name) => [name, env[name] ?? '']));
}
