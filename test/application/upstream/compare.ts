// npm run compare:vela -- [--record] [--fresh] [part of an example's path, or of a scenario's name ...]
import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { parseArgs } from 'node:util';
import { findPrograms } from '../../../cli/cluster/index.ts';
import { findExamples } from './examples.ts';
import { report } from './report.ts';
import { SCENARIOS } from './scenarios/index.ts';
import { runSuite } from './suite.ts';

const {
  ZEROLOOP_TEST_GO_VELA: program,
  ZEROLOOP_TEST_VELA_SOURCE: source,
  ZEROLOOP_TEST_VELA_COMMAND: command = '',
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
const isChosen = ({ id }) => filters.length === 0 || filters.some((part) => id.includes(part));
const leftOut = SCENARIOS.filter((each) => isChosen(each) && each.needsCommand && !existsSync(command));
const suites = [
  { name: 'examples', cases: findExamples(source, cue).filter(isChosen) },
  {
    name: 'scenarios',
    cases: SCENARIOS.filter((each) => isChosen(each) && !leftOut.includes(each)),
    controllers: ['garbagecollector'],
  },
].filter(({ cases }) => cases.length > 0);
if (suites.length + leftOut.length === 0) throw new Error(`no example or scenario is named ${filters.join(' or ')}`);

for (const suite of suites) {
  const results = await runSuite(suite, { program, source, command, cue, cache, ...flags });
  if (!flags.record && !report(suite, results)) process.exitCode = 1;
}
if (leftOut.length > 0) {
  console.log(`\n${leftOut.length} scenarios were left out: set ZEROLOOP_TEST_VELA_COMMAND to the path of vela.`);
  if (suites.length === 0) process.exitCode = 2;
}
