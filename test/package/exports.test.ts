// These lists are a promise: a name may be added, and never taken away.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const words = (text) => text.trim().split(/\s+/).sort();
const manifest = JSON.parse(read('package.json'));

const PROMISED = {
  '.': {
    doc: 'docs/writing-a-function.md',
    values: words(`ApiError InvalidCron StartAgain again createChild decompress defineFunction defineKind done
      eachAtOnce fitName groupOf isChildOf isDnsLabel isDnsSubdomain isRecord isSameJson messageOf owned parseCron
      parseCronField parseDuration parseJson parseTimeZone stalled stringifyJson timestamp trimChildren wakeAt watch
      withConditions`),
    types: words(`Api ClusterAccess Condition Context Cron FunctionDefinition Kind KubeObject NewObject ObjectKey
      ObjectOf OtherCluster Outcome Setting TimeZone`),
  },
  './testing': {
    doc: 'docs/testing.md',
    values: words('eventually runFaults startCluster startSink'),
    types:
      words(`Answer ApiCall ApiProxy CallMatch ClusterOptions Dispatch FaultOptions FaultResult FaultScenario FaultWorld
      FunctionSource Held LogLine ReceivedEvent
      RunOptions RunningFunction Sink TestCluster`),
  },
};

test('the package has two entries, and cannot be published', () => {
  expect(Object.keys(manifest.exports)).toEqual(Object.keys(PROMISED));
  expect(manifest.private).toBe(true);
});

test.each(Object.entries(PROMISED))('%s exports what is promised and documented', async (entry, promised) => {
  const file = manifest.exports[entry];
  expect(Object.keys(await import(new URL(`../../${file}`, import.meta.url).href)).sort()).toEqual(promised.values);

  const all = [...promised.values, ...promised.types].sort();
  const lists = [...read(file).matchAll(/^export (?:type )?\{([^}]*)\}/gm)].map(([, list]) => list);
  expect(words(lists.join(' ').replace(/\btype |,/g, ' '))).toEqual(all);

  const code = read(promised.doc)
    .replace(/```.*?```/gs, '')
    .match(/`[^`]+`/g)
    .join(' ');
  expect(all.filter((name) => !new RegExp(`\\b${name}\\b`).test(code))).toEqual([]);
});
