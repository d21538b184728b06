// Runs the built function until every example has come to rest.
import { fileURLToPath } from 'node:url';
import { reportReady } from './readiness.ts';
import { inParallel, makeAdministrator } from './world.ts';

const MAX_ROUNDS = 8;
const ENTRY = new URL('../../../functions/application/index.ts', import.meta.url);

/** Gives each example's answers, in order. */
export async function runOurs(cue, world, examples) {
  const { default: definition } = await import(ENTRY.href);
  // The examples render all sorts of kinds, and upstream's chart grants its controller the same.
  await makeAdministrator(world.hub, { name: definition.name, namespace: 'zeroloop' });
  const running = await world.hub.run({ definition, entry: fileURLToPath(ENTRY) }, { env: { ZEROLOOP_CUE: cue } });
  const answers = new Map(examples.map(({ id }) => [id, []]));
  let busy = examples.filter(({ id }) => !world.rejected.has(id));
  for (let round = 0; round < MAX_ROUNDS && busy.length > 0; round++) {
    await inParallel(busy, 4, async ({ id, application }) => {
      const { status, body } = await running.reconcile(application.metadata);
      answers.get(id).push({ status, ...body });
    });
    await reportReady(world);
    busy = busy.filter(({ id }) => answers.get(id).at(-1).writes?.length !== 0);
  }
  await running.stop();
  return answers;
}
