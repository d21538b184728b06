import type { Command } from 'commander';
import { findFunction } from '../find-function.ts';
import { addHomeFlags, addInstanceFlag } from '../kit/index.ts';
import { addPostFlags, type PostFlags, postEvent } from '../send/post.ts';

const MORE_HELP = `
An installed function answers once it has posted an event for each object. Their passes follow.

Examples:
  zeroloop sweep inspect-plan
  zeroloop sweep remedy --url http://127.0.0.1:8080 -o json`;

export function define(command: Command): void {
  addPostFlags(addInstanceFlag(addHomeFlags(command)))
    .description('Has a function give all its objects a pass now, and prints the result.')
    .argument('<function>', 'the function')
    .addHelpText('after', MORE_HELP)
    .action(async (name: string, flags: PostFlags) =>
      postEvent((await findFunction(name)).definition.name, undefined, flags),
    );
}
