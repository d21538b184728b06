import { resolve } from 'node:path';
import type { Command } from 'commander';
import { createProject } from '../scaffold/project.ts';

export function define(command: Command): void {
  command
    .description('Creates the folder <name>: a function with its CRD, an example, a test and a Dockerfile.')
    .argument('<name>', 'names the function and the folder: lower-case letters, digits and hyphens')
    .addHelpText('after', '\nExample:\n  zeroloop new backup && cd backup && npm install && npm test')
    .action(async (name: string) => {
      await createProject(name, resolve(name));
      console.log(`Created ${name}/. The function is functions/${name}/index.ts. Next:

  cd ${name}
  npm install
  npm test     # on a real API server
  npm start    # the sandbox, which reloads the function when you save`);
    });
}
