import { type Command, Option } from 'commander';
import type { FunctionDefinition } from '../../shared/function.ts';
import { knownFunctions } from '../functions.ts';
import { clusterName, OBJECTS_KUBECONFIG } from '../manifests/pod-settings.ts';

export { clusterName, OBJECTS_KUBECONFIG };

export interface Flags {
  kubeconfig?: string | undefined;
  context?: string | undefined;
  /** Of the objects. */
  namespace?: string | undefined;
  zeroloopNamespace?: string | undefined;
  instance?: string | undefined;
  output?: 'json' | undefined;
  /** `--objects-kubeconfig` and its like. Read them with `kubeconfigFlag`. */
  [other: `${string}Kubeconfig`]: string | undefined;
}

/** Which cluster, which install, and `-o`. */
export function addHomeFlags(command: Command): Command {
  return command
    .option('--kubeconfig <path>', 'the cluster that zeroloop runs in (default: KUBECONFIG, then ~/.kube/config)')
    .option('--context <name>', "the kubeconfig's context (default: its current one)")
    .option('--zeroloop-namespace <name>', 'where zeroloop is installed (default: ZEROLOOP_NAMESPACE, then zeroloop)')
    .addOption(new Option('-o, --output <format>', 'print data for programs').choices(['json']));
}

/** Those, and one for each other cluster that a function may reach. */
export async function addClusterFlags(command: Command): Promise<Command> {
  addHomeFlags(command);
  for (const variable of kubeconfigVariables((await knownFunctions()).map(({ definition }) => definition))) {
    addKubeconfigFlag(command, variable);
  }
  return command;
}

export function addKubeconfigFlag(command: Command, variable: string): Command {
  return command.option(`--${clusterName(variable)}-kubeconfig <path>`, `${clusterTitle(variable)}, if it is another`);
}

/** For commands that name objects. */
export function addObjectFlags(command: Command): Command {
  return addInstanceFlag(command.option('-n, --namespace <name>', "the objects' namespace"));
}

export function addInstanceFlag(command: Command): Command {
  return command.option('--instance <name>', 'which one, where a function is installed more than once');
}

/** The variables through which these functions reach clusters other than home. */
export function kubeconfigVariables(definitions: FunctionDefinition[]): string[] {
  const declared = definitions.flatMap(({ clusters = [] }) => clusters.map(({ variable }) => variable));
  return [...new Set([OBJECTS_KUBECONFIG, ...declared])];
}

export function clusterTitle(variable: string): string {
  return variable === OBJECTS_KUBECONFIG
    ? 'the cluster that holds the objects'
    : `the ${clusterName(variable)} cluster`;
}

/** The path that was given for the cluster of this variable. */
export function kubeconfigFlag(flags: Flags, variable: string): string | undefined {
  const prefix = new Option(`--${clusterName(variable)}`).attributeName();
  return flags[`${prefix}Kubeconfig`];
}
