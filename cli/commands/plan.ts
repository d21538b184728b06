import type { Command } from 'commander';
import {
  addClusterFlags,
  addObjectFlags,
  type Flags,
  note,
  type Progress,
  print,
  printJson,
  progress,
} from '../kit/index.ts';
import { readInputs } from '../preview/files.ts';
import { isTroubled } from '../preview/pass.ts';
import { type Plan, planAll, planFiles, planObject } from '../preview/plan.ts';
import { planText, summaryOf } from '../preview/render.ts';
import { UsageError } from '../program.ts';

interface PlanFlags extends Flags {
  filename?: string[];
  all?: boolean;
}

const MORE_HELP = `
Exit codes:
  0  nothing would change
  1  an object would stall, a write would be refused, or the plan failed
  2  a wrong argument or file
  3  something would change, and nothing is wrong

Examples:
  zeroloop plan chaosschedule/nightly -n shop
  zeroloop plan -f schedule.yaml
  zeroloop plan --all
  zeroloop plan --all applications -o json`;

export async function define(command: Command): Promise<void> {
  command
    .description('Shows as a diff what a reconcile would create, change and delete. It writes nothing.')
    .argument('[kind/name]', 'the object; with --all, only a kind or a function')
    .option(
      '-f, --filename <path>',
      'plan as if this file or folder were applied first; - is standard input; may be repeated',
      (path: string, earlier: string[] = []) => [...earlier, path],
    )
    .option('--all', 'every object, in all namespaces unless -n names one');
  addObjectFlags(await addClusterFlags(command))
    .addHelpText('after', MORE_HELP)
    .action(async (target: string | undefined, flags: PlanFlags) => {
      const plan = await choose(target, flags);
      const shown = progress('Planning');
      report(await plan(shown).finally(shown.stop), flags);
    });
}

async function choose(target: string | undefined, flags: PlanFlags): Promise<(shown: Progress) => Promise<Plan>> {
  const { filename, all } = flags;
  if (all && !filename && !target?.includes('/')) return (shown) => planAll(target, flags, shown);
  if (target && !all && !filename) return () => planObject(target, flags);
  if (!filename || all || target) throw new UsageError('give one of kind/name, -f <file> and --all');
  const inputs = await readInputs(filename);
  return (shown) => planFiles(inputs, flags, shown);
}

function report(plan: Plan, { output, all = false }: PlanFlags): void {
  const { applied, passes, notes } = plan;
  const summary = summaryOf(plan);
  for (const text of notes) note(text);
  if (output === 'json') printJson({ summary, applied, objects: passes });
  else for (const block of planText(plan, all)) print(block.join('\n'));
  if (passes.some(isTroubled)) process.exitCode = 1;
  else if (summary.create + summary.update + summary.delete + applied.length > 0) process.exitCode = 3;
}
