import type { Command } from 'commander';
import { addHomeFlags, addObjectFlags, resolveTarget } from '../kit/index.ts';
import { addPostFlags, type PostFlags, postEvent } from '../send/post.ts';

const MORE_HELP = `
Exits with 0 if the object is done or waiting, and with 1 if it is stalled, gone or ignored, or the run failed.

Examples:
  zeroloop send inspectplan/nightly
  zeroloop send chaosschedule/pod-delete -n shop --url http://127.0.0.1:8080 --print`;

export function define(command: Command): void {
  addPostFlags(addObjectFlags(addHomeFlags(command)))
    .description('Has a function reconcile one object now, and prints the result.')
    .argument('<kind/name>', 'the object')
    .addHelpText('after', MORE_HELP)
    .action(async (target: string, flags: PostFlags) => {
      const { source, ref } = await resolveTarget(target, flags);
      await postEvent(source.definition.name, ref, flags);
    });
}
