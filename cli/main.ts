import type { Command } from 'commander';
import { runProgram } from './program.ts';

interface Entry {
  summary: string;
  /** Its file in commands/, which is loaded only when the command is named. */
  load(): Promise<{ define(command: Command): Promise<void> | void }>;
}

const COMMANDS: Record<string, Entry> = {
  relay: {
    summary: "post a function's events from a cluster that Knative cannot watch",
    load: () => import('./commands/relay.ts'),
  },
};

await runProgram('zeroloop', async (program) => {
  program.description('Kubernetes controllers that scale to zero.');
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary);
    if (process.argv.includes(name, 2)) await (await load()).define(command);
  }
});
