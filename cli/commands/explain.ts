import type { Command } from 'commander';
import { addClusterFlags, addObjectFlags, type Flags, print, printJson, progress } from '../kit/index.ts';
import { explain } from '../preview/explain.ts';
import { explanationText } from '../preview/explanation-text.ts';
import { isTroubled } from '../preview/pass.ts';

const MORE_HELP = `
It exits with 1 if the object does not exist, is stalled, or would have a write refused.

Examples:
  zeroloop explain chaosschedule/nightly -n shop
  zeroloop explain inspectplan/weekly -o json`;

export async function define(command: Command): Promise<void> {
  command
    .description('Says what the function makes of an object now and why, its Events, and when it will next wake.')
    .argument('<kind/name>', 'the object');
  addObjectFlags(await addClusterFlags(command))
    .addHelpText('after', MORE_HELP)
    .action(async (target: string, flags: Flags) => {
      const now = new Date();
      const shown = progress('Running a pass that writes nothing');
      const explanation = await explain(target, flags, now).finally(shown.stop);
      if (flags.output === 'json') printJson(explanation);
      else print(...explanationText(explanation, now));
      if (!explanation.exists || isTroubled(explanation)) process.exitCode = 1;
    });
}
