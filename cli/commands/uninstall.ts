import type { Command } from 'commander';
import { messageOf } from '../../shared/api/errors.ts';
import { parseDuration } from '../../shared/time/duration.ts';
import {
  addClusterFlags,
  type Flags,
  note,
  openHome,
  print,
  printable,
  printJson,
  progress,
  refText,
} from '../kit/index.ts';
import { UsageError } from '../program.ts';
import { chooseLeaving } from '../uninstall/choose.ts';
import { refuseDoubtfulScope } from '../uninstall/scope.ts';
import type { Step } from '../uninstall/step.ts';
import { stepsOf, type Uninstall } from '../uninstall/steps.ts';

interface UninstallFlags extends Flags {
  yes?: boolean;
  keepFinalizers?: boolean;
  timeout: string;
}

const MORE_HELP = `
It deletes no workload, no CRD and no namespace. If it is interrupted, run it again.

Examples:
  zeroloop uninstall
  zeroloop uninstall chaos-schedule --yes
  zeroloop uninstall application --keep-finalizers --yes`;

export async function define(command: Command): Promise<void> {
  (await addClusterFlags(command))
    .description('Stops functions, and removes their alarms, finalizers and rights. Without --yes it is a preview.')
    .argument('[function...]', 'default: all that are installed')
    .option('--yes', 'do it')
    .option('--keep-finalizers', 'leave them for a controller that takes the objects back')
    .option('--timeout <duration>', "how long to wait for a function's pods to go", '5m')
    .option('--instance <name>', 'for a function whose Service is already gone: the instance to clear up after')
    .option('-n, --namespace <name>', 'with --instance: only the objects in this namespace')
    .addHelpText('after', MORE_HELP)
    .action(uninstall);
}

async function uninstall(typed: string[], flags: UninstallFlags): Promise<void> {
  const patienceMs = parseDuration(flags.timeout);
  if (patienceMs === undefined || patienceMs < 0) {
    throw new UsageError(`--timeout: ${JSON.stringify(flags.timeout)} is not a duration such as 5m`);
  }
  const home = openHome(flags);
  const leaving = await chooseLeaving(home, typed, flags);
  const job: Uninstall = { home, flags, leaving, keepsFinalizers: flags.keepFinalizers === true, patienceMs };
  if (!job.keepsFinalizers) await refuseDoubtfulScope(home, leaving, flags);

  // Even a confirmed run reads everything first, so that it does not start what it cannot see through.
  let steps: Step[] = [];
  const shown = progress('looking for what to remove');
  try {
    for await (const step of stepsOf(job)) steps.push(step);
  } finally {
    shown.stop();
  }
  if (flags.yes) steps = await carryOut(job);
  else if (!flags.output) print(...steps.map(lineOf));

  for (const { definition, deployments } of leaving) {
    const { name, finalizer } = definition;
    if (deployments.length > 0 || !finalizer) continue;
    note(`${name} has no Service here. If it left finalizers, run: zeroloop uninstall ${name} --instance ${name}`);
  }
  if (flags.output) printJson({ done: flags.yes === true, steps });
  else if (!steps.some(({ run }) => run)) print(`Nothing to remove in the namespace ${home.namespace}.`);
  else if (!flags.yes) print('', 'This is a preview: nothing was changed. Add --yes to do it.');
  else print('', `Done. The namespace ${home.namespace} stays, with any Secrets that you made.`);
}

async function carryOut(job: Uninstall): Promise<Step[]> {
  const done: Step[] = [];
  try {
    for await (const step of stepsOf(job)) {
      const shown = progress(lineOf(step));
      await Promise.resolve(step.run?.()).finally(shown.stop);
      if (!job.flags.output) print(lineOf(step));
      done.push(step);
    }
  } catch (error) {
    throw new Error(`${messageOf(error)}; run the same command again to finish`);
  }
  return done;
}

function lineOf({ action, object, detail }: Step): string {
  return `${action.padEnd(8)} ${refText(object)}${detail ? ` (${printable(detail)})` : ''}`;
}
