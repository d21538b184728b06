import type { Command } from 'commander';
import { runProgram } from './program.ts';

interface Entry {
  summary: string;
  /** Its file in commands/, which is loaded only when the command is named. */
  load(): Promise<{ define(command: Command): Promise<void> | void }>;
}

const COMMANDS: Record<string, Entry> = {
  new: { summary: 'start a project with a function of your own', load: () => import('./commands/new.ts') },
  dev: { summary: 'run functions on this machine, in a sandbox', load: () => import('./commands/dev.ts') },
  build: { summary: "bundle a project's functions for an image", load: () => import('./commands/build.ts') },
  doctor: {
    summary: 'check a cluster before or after an install, and say how to mend it',
    load: () => import('./commands/doctor.ts'),
  },
  uninstall: {
    summary: 'remove functions, their alarms and their finalizers, but no workload',
    load: () => import('./commands/uninstall.ts'),
  },
  manifests: {
    summary: 'print an install of some functions',
    load: () => import('./commands/manifests.ts'),
  },
  status: {
    summary: 'list the functions, awake or asleep, with their objects and alarms',
    load: () => import('./commands/status.ts'),
  },
  send: {
    summary: 'have a function reconcile one object now',
    load: () => import('./commands/send.ts'),
  },
  sweep: {
    summary: 'have a function reconcile all its objects now',
    load: () => import('./commands/sweep.ts'),
  },
  plan: {
    summary: 'show what a reconcile would change, and write nothing',
    load: () => import('./commands/plan.ts'),
  },
  explain: {
    summary: 'say what a function makes of an object, and when it will next wake',
    load: () => import('./commands/explain.ts'),
  },
  relay: {
    summary: "post a function's events from a cluster that Knative cannot watch",
    load: () => import('./commands/relay.ts'),
  },
};

await runProgram('zeroloop', async (program) => {
  program.description('Kubernetes controllers that scale to zero.');
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary);
    if (process.argv.includes(name, 2)) await (await load()).define(command);
  }
});
