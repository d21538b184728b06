import type { Command } from 'commander';
import { findFunction } from '../find-function.ts';
import { builtInFunctions, type FunctionSource, projectFunctions } from '../functions.ts';
import { UsageError } from '../program.ts';
import { type OwnCluster, runOnOwnCluster } from '../sandbox/own-cluster.ts';
import { runSandbox } from '../sandbox/sandbox.ts';

const MORE_HELP = `
Examples:
  zeroloop dev                 a local API server with the examples, until Ctrl-C
  zeroloop dev --once          exit 0 if the examples converge, else 1
  zeroloop dev chaos-schedule --kubeconfig ~/.kube/config --context staging -n litmus`;

type Flags = Partial<OwnCluster> & { once?: boolean };

export function define(command: Command): void {
  command
    .description('Runs functions on this machine, wakes them as Knative would, and reloads one whose source changes.')
    .argument('[function...]', "default: the project's functions or, outside a project, the built-in ones")
    .option('--once', 'exit when events have died out: 0 if every object converged, else 1')
    .option('--kubeconfig <path>', 'WRITE to this cluster, with your own rights, instead of starting a sandbox')
    .option('--context <name>', "with --kubeconfig: the kubeconfig's context (default: its current one)")
    .option('-n, --namespace <name>', "with --kubeconfig: reconcile only this namespace's objects (default: all)")
    .addHelpText('after', MORE_HELP)
    .action(develop);
}

async function develop(names: string[], { once = false, kubeconfig, context, namespace }: Flags): Promise<void> {
  for (const [flag, value] of Object.entries({ context, namespace })) {
    if (value && !kubeconfig) throw new UsageError(`--${flag} needs --kubeconfig; without it, dev starts a sandbox`);
  }
  const functions = await functionsNamed(names);
  const interrupt = new AbortController();
  // Not `once`: a Ctrl-C arrives twice, from the terminal and again from npm.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupt.abort());
  // The reader has gone, as in `zeroloop dev | head`.
  process.stdout.on('error', () => interrupt.abort());
  const colour = process.stdout.isTTY && process.stdout.hasColors();
  const options = { functions, once, signal: interrupt.signal, colour, print: console.log };
  try {
    await (kubeconfig ? runOnOwnCluster({ kubeconfig, context, namespace }, options) : runSandbox(options));
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    process.exitCode = 130;
  }
}

async function functionsNamed(names: string[]): Promise<FunctionSource[]> {
  if (names.length > 0) return Promise.all([...new Set(names)].map(findFunction));
  const own = await projectFunctions();
  return own.length > 0 ? own : builtInFunctions;
}
