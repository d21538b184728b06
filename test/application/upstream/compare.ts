// npm run compare:vela -- [--record] [--fresh] [part of an example's path ...]
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findPrograms } from '../../../cli/cluster/index.ts';
import { findExamples } from './examples.ts';
import { runGo } from './go-side.ts';
import { runOurs } from './our-side.ts';
import { snapshot } from './snapshot.ts';
import { startWorld } from './world.ts';

const {
  ZEROLOOP_TEST_GO_VELA: program,
  ZEROLOOP_TEST_VELA_SOURCE: source,
  ZEROLOOP_TEST_VELA_CACHE: cache,
} = process.env;
const { values: flags, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: {
    record: { type: 'boolean' },
    fresh: { type: 'boolean' },
  },
});
if (
  Object.values(networkInterfaces())
    .flat()
    .some(({ internal }) => !internal)
) {
  throw new Error('this must have only loopback: start it with npm run compare:vela');
}

const { cue } = await findPrograms(['cue']);
const examples = findExamples(source, cue).filter(
  ({ id }) => filters.length === 0 || filters.some((part) => id.includes(part)),
);
if (examples.length === 0) throw new Error(`no example's path contains ${filters.join(' or ')}`);

const isCached =
  cache && !flags.fresh && !flags.record && examples.every((example) => existsSync(fileOf('go', example)));
const go = isCached ? { results: load('go') } : await inWorld(goThenTakeOver);
if (!flags.record) {
  const ours = await inWorld((world) => oursIn(world, 'ours'));
  const { report } = await import('./report.ts');
  process.exitCode = report(examples, go.results, ours, go.takenOver) ? 0 : 1;
}

async function inWorld(work) {
  const world = await startWorld(source, examples);
  try {
    return await work(world);
  } finally {
    await world.stop();
  }
}

async function goThenTakeOver(world) {
  console.error(`Running ${examples.length} examples under the Go controller`);
  await runGo(program, world);
  const results = save('go', await snapshot(world, examples));
  return { results, takenOver: flags.record ? undefined : await oursIn(world, 'takeover') };
}

async function oursIn(world, label) {
  console.error(`Running the function (${label})`);
  const answers = await runOurs(cue, world, examples);
  const results = await snapshot(world, examples);
  for (const [id, result] of results) result.answers = answers.get(id);
  return save(label, results);
}

function fileOf(label, { id }) {
  return join(cache, label, `${id.replaceAll('/', '_')}.json`);
}

function save(label, results) {
  if (!cache) return results;
  mkdirSync(join(cache, label), { recursive: true });
  for (const example of examples)
    writeFileSync(fileOf(label, example), JSON.stringify(results.get(example.id), null, 1));
  return results;
}

function load(label) {
  return new Map(examples.map((example) => [example.id, JSON.parse(readFileSync(fileOf(label, example), 'utf8'))]));
}
