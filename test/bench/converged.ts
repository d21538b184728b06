import { readdirSync, readFileSync } from 'node:fs';
import { builtInFunctions, type FunctionSource } from '../../cli/functions.ts';
import { eventually, startSink, type TestCluster } from '../../cli/testing/index.ts';
import { isSameKind } from '../../shared/api/kind.ts';
import { printTable } from './support/figures.ts';
import { withCluster } from './support/rig.ts';

type Pass = [function: string, example: string, outcome: string, gets: number, lists: number, writes: number];

/** The API calls of one more pass over each example, as a proxy counts them: a write that changes nothing counts. */
export async function measure(): Promise<string[]> {
  const sink = await startSink();
  const passes: Pass[] = [];
  await withCluster(builtInFunctions, async (cluster) => {
    for (const source of builtInFunctions) passes.push(...(await passesOf(cluster, source, sink.url)));
  }).finally(sink.stop);
  printTable(['Function', 'Example', 'Outcome', 'Gets', 'Lists', 'Writes'], passes);
  return passes.filter((pass) => pass[5] > 0).map(([name, example]) => `${name} writes to the converged ${example}`);
}

async function passesOf(cluster: TestCluster, source: FunctionSource, sink: string): Promise<Pass[]> {
  const { name, for: kind } = source.definition;
  const folder = new URL(`../../examples/${name}/`, import.meta.url);
  const files = readdirSync(folder).filter((file) => file.endsWith('.yaml'));
  const examples = [];
  for (const file of files.sort()) examples.push(...(await cluster.apply(readFileSync(new URL(file, folder), 'utf8'))));
  const keys = examples.filter((each) => isSameKind(each, kind)).map(({ metadata }) => metadata);
  if (keys.length === 0) throw new Error(`${name} has no example`);

  const proxy = await cluster.proxy();
  const running = await cluster.run(source, { via: proxy, env: { K_SINK: sink } });
  await eventually(async () => {
    const answers = [];
    for (const key of keys) answers.push(await running.reconcile(key));
    return answers.every(({ body }) => body?.writes?.length === 0);
  });

  const passes: Pass[] = [];
  for (const key of keys) {
    let pass: Pass;
    let tries = 0;
    // An example's own time may come during a pass, but not during two.
    do {
      proxy.reset();
      const { status, body } = await running.reconcile(key);
      if (status !== 200) throw new Error(`${name} failed on ${key.name}: ${JSON.stringify(body)}`);
      const reads = proxy.calls.filter(({ method }) => method === 'GET');
      const lists = reads.filter(({ query }) => query.limit).length;
      pass = [name, key.name, `${body?.outcome}`, reads.length - lists, lists, proxy.calls.length - reads.length];
    } while (pass[5] > 0 && ++tries < 2);
    passes.push(pass);
  }
  await running.stop();
  return passes;
}
