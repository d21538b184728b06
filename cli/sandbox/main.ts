import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { messageOf } from '../../shared/api/errors.ts';
import { builtInFunctions } from '../functions.ts';
import { runSandbox } from './sandbox.ts';

const USAGE = `Usage: npm start [-- --once]

Runs the functions and their examples on a local API server, until Ctrl-C.
  --once  exit 0 when the examples have converged, an alarm has rung and every function is at zero, or else 1`;

async function main(): Promise<number> {
  let flags: { once?: boolean; help?: boolean };
  try {
    flags = parseArgs({ options: { once: { type: 'boolean' }, help: { type: 'boolean', short: 'h' } } }).values;
  } catch (error) {
    console.error(`${messageOf(error)}\n\n${USAGE}`);
    return 2;
  }
  if (flags.help) {
    console.log(USAGE);
    return 0;
  }

  const interrupt = new AbortController();
  // Not `once`: a Ctrl-C arrives twice, from the terminal and again from npm.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupt.abort());
  // The reader has gone, as in `npm start | head`.
  process.stdout.on('error', () => interrupt.abort());
  try {
    await runSandbox({
      functions: builtInFunctions,
      examples: fileURLToPath(new URL('../../examples', import.meta.url)),
      once: flags.once ?? false,
      signal: interrupt.signal,
      colour: process.stdout.isTTY && process.stdout.hasColors(),
      print: console.log,
    });
    return 0;
  } catch (error) {
    if (interrupt.signal.aborted) return 130;
    console.error(`\n${messageOf(error)}`);
    return 1;
  }
}

process.exitCode = await main();
