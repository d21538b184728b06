import { Command, CommanderError } from 'commander';
import { messageOf } from '../shared/api/errors.ts';
import { printable } from './kit/output.ts';

/** A wrong argument, flag or setting. */
export class UsageError extends Error {}

/** Runs a command line. A usage error exits with 2 and any other failure with 1, each with a message and no stack. */
export async function runProgram(name: string, define: (program: Command) => unknown): Promise<void> {
  const complain = (cause: string): void =>
    void process.stderr.write(`${name}: ${printable(cause.trim().replace(/\s*\n\s*/g, ' '))}\n`);
  const program = new Command(name)
    .exitOverride()
    .hook('preAction', (_, command) => refuseEmptyFlags(command))
    .configureOutput({ outputError: (text) => complain(text.replace(/^error: /, '')) });
  try {
    await define(program);
    await program.parseAsync();
  } catch (error) {
    // Commander has printed its own message, or the help that was asked for.
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else {
      complain(messageOf(error));
      process.exitCode = error instanceof UsageError ? 2 : 1;
    }
  }
}

/** An unset shell variable must not widen a choice to the current cluster, or to every namespace. */
function refuseEmptyFlags(command: Command): void {
  for (const option of command.options) {
    const value: unknown = command.getOptionValue(option.attributeName());
    if (typeof value === 'string' && value.trim() === '') throw new UsageError(`${option.long} is empty`);
  }
}
