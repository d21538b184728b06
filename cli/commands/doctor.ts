import type { Command } from 'commander';
import { chooseFunction } from '../choose-function.ts';
import type { Result } from '../doctor/check.ts';
import { examine } from '../doctor/examine.ts';
import { knownFunctions } from '../functions.ts';
import { addClusterFlags, type Flags, openHome, paint, print, printable, printJson, progress } from '../kit/index.ts';

const MORE_HELP = `
Exits with 0 only if every check was made and passed. It changes nothing.

Examples:
  zeroloop doctor
  ZEROLOOP_SELECTOR=team=shop zeroloop doctor chaos-schedule
  zeroloop doctor remedy --objects-kubeconfig karmada.config -o json`;

export async function define(command: Command): Promise<void> {
  (await addClusterFlags(command))
    .description('Checks a cluster, before or after an install, and says how to mend what it finds.')
    .argument('[function...]', 'default: those that are installed, or else those whose kind the cluster serves')
    .addHelpText('after', MORE_HELP)
    .action(doctor);
}

async function doctor(typed: string[], flags: Flags): Promise<void> {
  const known = await knownFunctions();
  const names = [...new Set(typed.map((name) => chooseFunction(known, name).definition.name))];
  const home = openHome(flags);
  const shown = progress('connecting');
  const checks = await examine({
    home,
    flags,
    known,
    names,
    onCheck: (check) => shown.update(`checking ${check.function ?? 'the cluster'}: ${check.check}`),
  }).finally(shown.stop);

  const healthy = checks.every(({ result }) => result === 'passed');
  if (flags.output) printJson({ healthy, checks });
  else print(...reportOf(checks));
  if (!healthy) process.exitCode = 1;
}

function reportOf(checks: Result[]): string[] {
  const lines: string[] = [];
  for (const owner of new Set(checks.map((check) => check.function))) {
    const own = checks.filter((check) => check.function === owner);
    const passed = own.filter(({ result }) => result === 'passed').map(({ check }) => check);
    lines.push(paint('bold', printable(owner ?? 'cluster')));
    if (passed.length > 0) lines.push(`  ${paint('green', 'ok')}           ${passed.join(', ')}`);
    for (const { check, findings, reason } of own) {
      if (reason !== undefined) lines.push(`  ${paint('yellow', 'not checked')}  ${check}: ${printable(reason)}`);
      for (const [index, { problem, mend }] of findings.entries()) {
        lines.push(`  ${paint('red', 'problem')}      ${check}: ${printable(problem)}`);
        if (mend !== findings[index + 1]?.mend) lines.push(`               ${printable(mend)}`);
      }
    }
  }
  const problems = checks.flatMap(({ findings }) => findings).length;
  const unchecked = checks.filter(({ result }) => result === 'unchecked').length;
  const found = problems === 1 ? '1 problem' : `${problems || 'No'} problems`;
  return [...lines, '', `${found} found${unchecked > 0 ? `; ${unchecked} of the checks could not be made` : ''}.`];
}
