// Plays cases under each controller, in clusters of its own, and then gives those clusters to the other.
// A case is `{ id, namespace, namespaces, stages, last }`. Each stage is `{ name, act }`, and `last` follows the switch.
import { openCache } from './cache.ts';
import { startGo } from './go-side.ts';
import { startOurs } from './our-side.ts';
import { snapshot } from './snapshot.ts';
import { userOf } from './user.ts';
import { inParallel, startWorld } from './world.ts';

/** Each side is `{ stages, left, switched, last }`: snapshots by case, the last two under the other controller. */
export async function runSuite(suite, options) {
  const cache = openCache(options, suite);
  const go = { name: "KubeVela's controller", start: (world) => startGo(options.program, world) };
  const ours = { name: 'the function', start: (world) => startOurs(options.cue, world) };
  if (options.record) return { go: cache.save('go', await play(suite, options, go)) };
  const cached = options.fresh ? undefined : cache.load('go');
  if (cached) return { go: cached, ours: cache.save('ours', await play(suite, options, ours)) };
  // Side by side, as each spends much of its time waiting.
  const [theirs, own] = await Promise.all([
    play(suite, options, go, ours).then((played) => cache.save('go', played)),
    play(suite, options, ours, go).then((played) => cache.save('ours', played)),
  ]);
  return { go: theirs, ours: own };
}

async function play(suite, options, first, second) {
  const { cases } = suite;
  const world = await startWorld(options.source, suite);
  let controller;
  async function stage(side, label, stageOf) {
    console.error(`${suite.name}: ${label}, under ${side.name}`);
    const users = new Map(cases.map((each) => [each.id, userOf(world, each, options.command)]));
    await inParallel(cases, 4, (each) => stageOf(each)?.act(users.get(each.id)));
    controller ??= await side.start(world);
    const answers = await controller.settle();
    const results = await snapshot(world, cases, options.cue);
    for (const { id, namespace } of cases) {
      Object.assign(results[id], { said: users.get(id).said, answers: answers?.get(namespace) });
    }
    return results;
  }
  try {
    const stages = [];
    const count = Math.max(...cases.map((each) => each.stages.length));
    while (stages.length < count) {
      const at = stages.length;
      stages.push(await stage(first, `stage ${at + 1} of ${count}`, (each) => each.stages[at]));
    }
    if (!second) return { stages };
    await controller.stop();
    controller = undefined;
    // Again, as the first controller may have gone on until it was stopped.
    const left = await snapshot(world, cases, options.cue);
    const switched = await stage(second, 'switching over', () => undefined);
    const last = cases.some((each) => each.last) ? await stage(second, 'going on', (each) => each.last) : undefined;
    return { stages, left, switched, last };
  } finally {
    await controller?.stop();
    await world.stop();
  }
}
