import type { Command } from 'commander';
import { chooseFunction } from '../choose-function.ts';
import { knownFunctions } from '../functions.ts';
import {
  addHomeFlags,
  addKubeconfigFlag,
  type Flags,
  note,
  OBJECTS_KUBECONFIG,
  openHome,
  paint,
  print,
  printable,
  printJson,
  progress,
  refText,
  relativeTime,
  type Style,
  table,
} from '../kit/index.ts';
import { type FunctionStatus, survey } from '../status/survey.ts';

const MORE_HELP = `
It wakes no function. Exits with 1 if one is not ready, or cannot list its objects.

Examples:
  zeroloop status
  zeroloop status remedy --objects-kubeconfig karmada.config -o json`;

const HEADINGS = ['FUNCTION', 'STATE', 'OBJECTS', 'ALARMS', 'NEXT ALARM', 'FOR'];
const STYLES: Record<FunctionStatus['state'], Style> = {
  awake: 'green',
  asleep: 'cyan',
  'not-ready': 'red',
  'not-installed': 'dim',
};

export function define(command: Command): void {
  addKubeconfigFlag(addHomeFlags(command), OBJECTS_KUBECONFIG)
    .description('Lists the functions, awake or asleep, with their objects and next alarms.')
    .argument('[function...]', 'default: all that are installed, or have objects here')
    .addHelpText('after', MORE_HELP)
    .action(showStatus);
}

async function showStatus(names: string[], flags: Flags): Promise<void> {
  const known = await knownFunctions();
  const home = openHome(flags);
  const counting = progress('counting objects');
  const rows = await survey(home, known, names, flags).finally(counting.stop);
  for (const name of names) if (!rows.some((row) => row.function === name)) chooseFunction(known, name);
  if (rows.some(({ problems }) => problems.length > 0)) process.exitCode = 1;
  if (flags.output) return printJson({ functions: rows });

  const now = new Date();
  if (rows.length === 0) note(`No function is installed in the namespace ${home.namespace}.`);
  else print(...table([HEADINGS, ...rows.map((row) => cellsOf(row, now))]));
  for (const row of rows) {
    for (const text of [...row.problems, row.note]) if (text) note(`${row.instance}: ${text}`);
  }
}

function cellsOf({ function: name, instance, state, objects, alarms, nextAlarm }: FunctionStatus, now: Date): string[] {
  const at = nextAlarm && new Date(nextAlarm.at);
  return [
    printable(instance === name ? name : `${name} (${instance})`),
    paint(STYLES[state], state),
    String(objects ?? '?'),
    String(alarms),
    at ? (at > now ? relativeTime(at, now) : paint('yellow', `due ${relativeTime(at, now)}`)) : '-',
    nextAlarm?.object ? refText(nextAlarm.object) : '-',
  ];
}
