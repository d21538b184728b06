import { type Command, Option } from 'commander';
import type { ObjectRef } from '../../shared/api/kind.ts';
import { isDnsLabel } from '../../shared/api/names.ts';
import type { HttpAnswer } from '../../shared/connection/connection.ts';
import { RECONCILE, SWEEP } from '../../shared/runtime/event-types.ts';
import { toMessage } from '../../shared/source/message.ts';
import { parseDuration } from '../../shared/time/duration.ts';
import { note, print, printJson, progress } from '../kit/index.ts';
import { UsageError } from '../program.ts';
import { isSuccess, linesOf, resultOf } from './answer.ts';
import { curlLine } from './curl.ts';
import { type RouteFlags, routeTo } from './route.ts';

export interface PostFlags extends RouteFlags {
  print?: boolean;
  timeout: string;
}

export function addPostFlags(command: Command): Command {
  return command
    .option('--url <url>', 'post to this function or Broker (default: the installed function)')
    .option('--serving-namespace <name>', "where Knative Serving's activator runs", 'knative-serving')
    .option('--timeout <duration>', 'how long to wait for the answer', '3m')
    .addOption(new Option('--print', 'show the curl line, and post nothing').conflicts('output'));
}

/** Asks a function to reconcile the object, or without one to sweep. Prints the result, and sets the exit code. */
export async function postEvent(name: string, object: ObjectRef | undefined, flags: PostFlags): Promise<void> {
  const timeoutMs = Math.ceil(parseDuration(flags.timeout) ?? 0);
  if (timeoutMs <= 0 || timeoutMs > 86_400_000)
    throw new UsageError('--timeout takes a duration such as 90s, up to 24h');
  if (flags.instance !== undefined && !isDnsLabel(flags.instance)) {
    throw new UsageError('--instance takes lower-case letters, digits and hyphens');
  }
  const route = await routeTo(name, flags);
  const body = JSON.stringify(object ?? {});
  const type = object ? RECONCILE : SWEEP;
  const event = toMessage(
    { type, source: 'zeroloop/cli', datacontenttype: 'application/json', function: route.instance },
    body,
  );
  const headers = { accept: 'application/json', ...event.headers, ...route.headers };
  if (flags.print) {
    if (route.prerequisite) note(`While this runs: ${route.prerequisite}`);
    return print(curlLine(route.url, headers, body));
  }

  const signal = AbortSignal.timeout(timeoutMs);
  const waiting = progress(`waiting for ${route.instance}`);
  let answer: HttpAnswer;
  try {
    answer = await route.post(headers, body, signal);
  } catch (error) {
    throw signal.aborted ? new Error(`no answer within ${flags.timeout}; the run may still go on`) : error;
  } finally {
    waiting.stop();
  }
  const result = resultOf(answer);
  if (flags.output) printJson(result ?? { function: route.instance, object: object ?? null, outcome: 'accepted' });
  else if (result) print(...linesOf(result, new Date()));
  else print(`${route.instance}: accepted (${answer.status}), with no result`);
  if (result && !isSuccess(result)) process.exitCode = 1;
}
