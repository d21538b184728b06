import { resolve } from 'node:path';
import type { Command } from 'commander';
import { buildPrograms } from '../build/programs.ts';
import { findFunction } from '../find-function.ts';
import { projectFunctions } from '../functions.ts';
import { UsageError } from '../program.ts';

const MORE_HELP = `
Examples:
  zeroloop build                 every function in functions/
  zeroloop build backup remedy   one of yours and a built-in one, for one image`;

export function define(command: Command): void {
  command
    .description(
      'Bundles each function into dist/<function>.js, which needs no node_modules. Beside them go install-sweep.js, ' +
        'for the install Job, and relay.js.',
    )
    .argument('[function...]', "default: the project's functions")
    .addHelpText('after', MORE_HELP)
    .action(async (names: string[]) => {
      const functions = await (names.length ? Promise.all([...new Set(names)].map(findFunction)) : projectFunctions());
      if (functions.length === 0) {
        throw new UsageError('there is no functions/<name>/index.ts here; `zeroloop new <name>` starts a project');
      }
      const dist = resolve('dist');
      console.log(`Built ${(await buildPrograms(functions, dist)).join(', ')} in ${dist}`);
    });
}
