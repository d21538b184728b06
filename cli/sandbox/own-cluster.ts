import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import type { Api } from '../../shared/api/api.ts';
import { createApi } from '../../shared/api/client.ts';
import { httpCluster } from '../../shared/api/cluster.ts';
import { messageOf } from '../../shared/api/errors.ts';
import { connect } from '../../shared/connection/index.ts';
import { readKubeconfig } from '../../shared/connection/kubeconfig-file.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { openDeployment } from '../../shared/runtime/deployment.ts';
import { kindsToWatch } from '../../shared/source/kinds.ts';
import { makeTempFolder, programSettings } from '../cluster/index.ts';
import type { FunctionSource } from '../functions.ts';
import { UsageError } from '../program.ts';
import { objectText, runText } from './log.ts';
import { type Notice, runsIn } from './notice.ts';
import { type DevOptions, ONCE_TIMEOUT_MS, runSession, type Stage } from './session.ts';

export interface OwnCluster {
  kubeconfig: string;
  context?: string | undefined;
  namespace?: string | undefined;
}

/** Without the first two a function touches no PingSource, and so no alarm of an installed copy. */
const NOT_INHERITED = /^(K_SINK|K_SERVICE|HOST|PORT|ZEROLOOP_INSTANCE)$/;

/** Runs the functions here, against the user's cluster and with the user's rights. It installs nothing there. */
export async function runOnOwnCluster(target: OwnCluster, options: DevOptions): Promise<void> {
  if (process.env.ZEROLOOP_OBJECTS_KUBECONFIG) {
    throw new UsageError('unset ZEROLOOP_OBJECTS_KUBECONFIG: --kubeconfig names the cluster that holds the objects');
  }
  const connection = connect(target);
  const api = createApi({ cluster: httpCluster(connection) });
  const folder = makeTempFolder();
  try {
    // All the rest is inherited, since a kubeconfig's credential plugin may need any of it.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name)));
    env.KUBECONFIG = pinContext(target, folder.path);
    if (target.namespace) env.ZEROLOOP_WATCH_NAMESPACES = target.namespace;

    const functions: FunctionSource[] = [];
    for (const source of options.functions) {
      const obstacle = await obstacleTo(source.definition, api, env);
      if (obstacle) options.print(`Skipping ${source.definition.name}: ${obstacle}`);
      else functions.push(source);
    }
    if (functions.length === 0) throw new Error(`no function can run against ${connection.server}`);
    options.print(warningText(functions, connection.server, env));

    const stage: Stage = {
      connection,
      folder: folder.path,
      alarms: 'timers',
      admit: async ({ definition }) => ({ ...env, ...(await programSettings(definition)) }),
      open: async ({ urlOf }) => functions.map(({ definition: { name } }) => `  ${name}  ${urlOf(name)}\n`).join(''),
      async confirm(dispatcher, notices): Promise<string> {
        options.signal.throwIfAborted();
        await Promise.race([dispatcher.settled({ timeoutMs: ONCE_TIMEOUT_MS }), once(options.signal, 'abort')]);
        options.signal.throwIfAborted();
        return verdictOn(notices);
      },
    };
    await runSession(stage, { ...options, functions });
  } finally {
    await folder.remove();
  }
}

/** A function reads its kubeconfig at each wake-up, and a `kubectl config use-context` must not redirect it. */
function pinContext({ kubeconfig, context }: OwnCluster, folder: string): string {
  const files = kubeconfig.split(delimiter).flatMap((path) => (existsSync(path) ? resolve(path) : []));
  const current = context ?? files.map((file) => readKubeconfig(file)['current-context']).find(Boolean);
  const pin = join(folder, 'context.json');
  writeFileSync(pin, JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': current }));
  return [pin, ...files].join(delimiter);
}

async function obstacleTo(
  definition: FunctionDefinition,
  api: Api,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  for (const { kind } of kindsToWatch([definition])) {
    if (!(await api.discover(kind))) return `the cluster has no CRD for ${kind.kind} (${kind.apiVersion})`;
  }
  if (env.ZEROLOOP_WATCH_NAMESPACES && !definition.for.namespaced) return `${definition.for.plural} have no namespace`;
  try {
    openDeployment(definition, env);
  } catch (error) {
    throw new UsageError(`${definition.name}: ${messageOf(error)}`);
  }
  return undefined;
}

function warningText(functions: FunctionSource[], server: string, env: NodeJS.ProcessEnv): string {
  const { ZEROLOOP_WATCH_NAMESPACES: namespaces, ZEROLOOP_SELECTOR: selector } = env;
  const scope = `${namespaces ? ` in ${namespaces}` : ''}${selector ? ` labelled ${selector}` : ''}`;
  const duties = functions.map(({ definition: { name, for: kind, clusters = [] } }) => {
    const others = clusters.map(({ variable }) => `; ${variable} is ${env[variable] || 'unset, so this cluster'}`);
    return `  ${name} reconciles every ${kind.kind}${scope}${others.join('')}`;
  });
  return `This WRITES to ${server}, with your own rights:
${duties.join('\n')}
A controller or an installed function that serves the same objects will write too. \`zeroloop plan\` only previews.
Nothing is installed. Alarms are timers in this process, and end with it.
`;
}

function verdictOn(notices: Notice[]): string {
  const runs = runsIn(notices).flatMap((run) =>
    run.object ? [[`${run.function} ${objectText(run.object)}`, run] as const] : [],
  );
  const last = [...new Map(runs).values()];
  const complaints = [
    ...last.filter(({ outcome }) => outcome === 'stalled' || outcome === 'failed').map(runText),
    ...notices.flatMap((notice) => (notice.type === 'problem' ? notice.problem : [])),
  ];
  if (complaints.length > 0) throw new Error(complaints.join('\n'));
  return `Events have died out. Objects that had a pass: ${last.length}. None is stalled or failing.`;
}
