import { Command, CommanderError } from 'commander';
import { messageOf } from '../shared/api/errors.ts';

/** A wrong argument, flag or setting. */
export class UsageError extends Error {}

/** Runs a command line. A usage error exits with 2 and any other failure with 1, each with a message and no stack. */
export async function runProgram(name: string, define: (program: Command) => unknown): Promise<void> {
  const complain = (cause: string): void =>
    void process.stderr.write(`${name}: ${cause.trim().replace(/\s*\n\s*/g, ' ')}\n`);
  const program = new Command(name)
    .exitOverride()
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
