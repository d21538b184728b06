// The whole campaign: npm run faults -- [--seed 1] [--lanes 2] [--journal file] [--trace] [start of a point's name ...]
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { runFaults } from '../../cli/testing/index.ts';
import { scenarios } from './scenarios.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: '1' },
    lanes: { type: 'string', default: '2' },
    journal: { type: 'string' },
    trace: { type: 'boolean', default: false },
  },
});
const [seed, lanes] = [Number(values.seed), Number(values.lanes)];
if (!Number.isInteger(seed) || !Number.isInteger(lanes) || lanes < 1) {
  throw new Error('--seed and --lanes take whole numbers, and there must be a lane');
}
const prefixes = positionals.length > 0 ? positionals : [''];
const { journal } = values;
const passed = new Set(journal && existsSync(journal) ? readFileSync(journal, 'utf8').split('\n') : []);
const chosen = scenarios.filter(({ source, name }) => {
  const title = `${source.definition.name}/${name}/`;
  return prefixes.some((prefix) => title.startsWith(prefix) || prefix.startsWith(title));
});

const started = performance.now();
const counts = new Map();
let earlier = 0;
const results = await runFaults(chosen, {
  seed,
  lanes,
  only(point) {
    // A name that ends in an ordinal is whole: #1 does not mean #10 too.
    if (!prefixes.some((prefix) => (/#\d+$/.test(prefix) ? point === prefix : point.startsWith(prefix)))) return false;
    if (passed.has(point)) earlier++;
    return !passed.has(point);
  },
  onResult({ point, problems, trace }) {
    const title = point.split('/', 2).join('/');
    if (!counts.has(title)) console.log(title);
    counts.set(title, (counts.get(title) ?? 0) + 1);
    if (problems.length === 0) return journal && appendFileSync(journal, `${point}\n`);
    const replay = `replay: npm run faults -- --seed ${seed} --lanes 1 --trace '${point}'`;
    console.log([`FAILED ${point}`, ...problems, replay, ...(values.trace ? trace : [])].join('\n  '));
  },
});

const failed = results.filter(({ problems }) => problems.length > 0).length;
const seconds = Math.round((performance.now() - started) / 1000);
console.table(Object.fromEntries(counts));
console.log(`${results.length} fault points in ${seconds} s with seed ${seed}: ${failed} failed`);
if (earlier > 0) console.log(`${earlier} more had passed, by the journal`);
if (results.length + earlier === 0) console.error(`no fault point begins with ${prefixes.join(' or ')}`);
process.exitCode = failed > 0 || results.length + earlier === 0 ? 1 : 0;
