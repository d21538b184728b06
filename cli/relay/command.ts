import type { Command } from 'commander';
import type { KubeconfigChoice } from '../../shared/connection/kubeconfig.ts';
import type { FunctionDefinition } from '../../shared/function.ts';
import { chooseFunction } from '../choose-function.ts';
import { serveRelay } from './serve.ts';
import { readRelaySettings } from './settings.ts';

const MORE_HELP = `
Settings:
  K_SINK                     where events go: the Broker, or the function itself
  ZEROLOOP_WATCH_NAMESPACES  watch only these namespaces, as a comma list
  ZEROLOOP_INSTANCE          the deployment that the events are for
  ZEROLOOP_RELAY_SILENCE     when a silent watch is taken for dead (default: 90s)
  PORT, HOST                 where the health routes listen (default: 8080)

Example:
  K_SINK=http://127.0.0.1:8080 PORT=8081 zeroloop relay remedy --kubeconfig karmada.config`;

export function defineRelay(command: Command, known: () => Promise<{ definition: FunctionDefinition }[]>): void {
  command
    .description("Watches a function's kinds in another cluster, and posts each change to K_SINK as a CloudEvent.")
    .argument('<function>', 'the function to wake')
    .option('--kubeconfig <path>', 'the cluster to watch (default: ZEROLOOP_OBJECTS_KUBECONFIG, then KUBECONFIG)')
    .option('--context <name>', "the kubeconfig's context (default: its current one)")
    .addHelpText('after', MORE_HELP)
    .action(async (name: string, flags: KubeconfigChoice) =>
      serveRelay(readRelaySettings(chooseFunction(await known(), name).definition, flags, process.env)),
    );
}
