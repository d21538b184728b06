import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { transform } from 'esbuild';
import { bundleFunction } from '../../cli/build/bundle.ts';
import { programSettings } from '../../cli/cluster/index.ts';
import { builtInFunctions, type FunctionSource } from '../../cli/functions.ts';
import { eventually, startCluster, startSink, type TestCluster } from '../../cli/testing/index.ts';
import { isSameKind, type ObjectKey } from '../../shared/api/kind.ts';
import { OUTDATES_NOTES } from './support/rig.ts';
import { coldStart, type Start } from './support/start.ts';

const MAX_RATIO = 1.5;
const MAX_EXTRA_MIB = 20;
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 15);
/** An object that is due sooner would not stay converged while it is measured. */
const QUIET_MS = 10 * 60_000;

interface Subject {
  label: string;
  file: string;
  env: NodeJS.ProcessEnv;
  key: ObjectKey;
  starts: Start[];
  /** It is measured for comparison, and has no target. */
  isAside?: boolean;
}

export async function measure(): Promise<string[]> {
  if (!(ROUNDS >= 1)) throw new Error('BENCH_ROUNDS must be a number, at least 1');
  const cluster = await startCluster({ functions: builtInFunctions });
  const sink = await startSink();
  try {
    const floor = await floorOf(cluster);
    const functions: Subject[] = [];
    for (const source of builtInFunctions) functions.push(...(await subjectsOf(cluster, source, sink.url)));
    functions.push(...functions.filter(({ label }) => label.startsWith('application')).map(withOutdatedNote));
    for (let round = 0; round < ROUNDS; round++) {
      for (const { file, env, key, starts } of [floor, ...functions]) starts.push(await coldStart(file, env, key));
    }
    return report(floor, functions);
  } finally {
    await sink.stop();
    await cluster.stop();
  }
}

async function floorOf(cluster: TestCluster): Promise<Subject> {
  const { folder, server, authority, tokenFor } = cluster.controlPlane;
  const file = join(folder, 'floor.cjs');
  const source = readFileSync(new URL('support/floor.ts', import.meta.url));
  writeFileSync(file, (await transform(source, { loader: 'ts', format: 'cjs' })).code);
  const account = { name: 'floor', namespace: 'default' };
  await cluster.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account });
  await cluster.kubectl(
    'create',
    'clusterrolebinding',
    'floor',
    '--clusterrole=cluster-admin',
    '--serviceaccount=default:floor',
  );
  const env = { OBJECT_URL: `${server}/api/v1/namespaces/default`, TOKEN: await tokenFor(account), CA: authority.cert };
  await eventually(() => coldStart(file, env, {}));
  return { label: 'floor', file, env, key: account, starts: [] };
}

/** The function's first converged example of each outcome, since one that waits has a schedule and an alarm to check. */
async function subjectsOf(cluster: TestCluster, source: FunctionSource, sink: string): Promise<Subject[]> {
  const { name, for: kind } = source.definition;
  const examples = new URL(`../../examples/${name}/`, import.meta.url);
  const keys: ObjectKey[] = [];
  for (const example of readdirSync(examples)
    .filter((each) => each.endsWith('.yaml'))
    .sort()) {
    const applied = await cluster.apply(readFileSync(new URL(example, examples), 'utf8'));
    for (const object of applied.filter((each) => isSameKind(each, kind))) {
      keys.push({ name: object.metadata.name, namespace: object.metadata.namespace });
    }
  }

  const file = join(cluster.controlPlane.folder, `${name}.js`);
  await bundleFunction(source.entry, file);
  const KUBECONFIG = await cluster.kubeconfigFor(source);
  const programs = await programSettings(source.definition);
  const env = { PATH: process.env.PATH, HOST: '127.0.0.1', PORT: '0', K_SINK: sink, KUBECONFIG, ...programs };
  const running = await cluster.run(source, { env });
  const converged = await eventually(async () => {
    const results = [];
    for (const key of keys) results.push({ key, ...(await running.reconcile(key)).body });
    return results.every(({ writes }) => writes?.length === 0) && results;
  });
  await running.stop();

  const quiet = converged.filter(({ wakeAt }) => !wakeAt || Date.parse(wakeAt) > Date.now() + QUIET_MS);
  const chosen = ['done', 'waiting'].flatMap((outcome) => quiet.find((each) => each.outcome === outcome) ?? []);
  if (chosen.length === 0) throw new Error(`no example of ${name} converges`);
  return chosen.map(({ key, outcome }) => ({ label: `${name} (${key.name}, ${outcome})`, file, env, key, starts: [] }));
}

function withOutdatedNote(subject: Subject): Subject {
  const label = subject.label.replace('done', 'whole pass');
  return { ...subject, label, env: { ...subject.env, ...OUTDATES_NOTES }, starts: [], isAside: true };
}

function report(floor: Subject, functions: Subject[]): string[] {
  const misses: string[] = [];
  console.log(`Node ${process.version}, median of ${ROUNDS}\n`);
  console.log('| Program | Time | × floor | CPU time | Resident | Over floor |\n|---|---|---|---|---|---|');
  for (const subject of [floor, ...functions]) {
    const [ms, cpuMs, mib] = [median(subject, 'ms'), median(subject, 'cpuMs'), median(subject, 'mib')];
    const ratio = ms / median(floor, 'ms');
    const extra = mib - median(floor, 'mib');
    const times = `${ms.toFixed(0)} ms | ${ratio.toFixed(2)} | ${cpuMs.toFixed(0)} ms`;
    console.log(`| ${subject.label} | ${times} | ${mib.toFixed(1)} MiB | ${extra.toFixed(1)} MiB |`);
    if (subject.isAside) continue;
    if (!(ratio <= MAX_RATIO)) misses.push(`${subject.label} takes over ${MAX_RATIO} times the floor's time`);
    if (!(extra <= MAX_EXTRA_MIB)) misses.push(`${subject.label} is over ${MAX_EXTRA_MIB} MiB above the floor`);
  }
  return misses;
}

function median({ starts }: Subject, figure: keyof Start): number {
  return starts.map((start) => start[figure]).sort((a, b) => a - b)[Math.floor(starts.length / 2)] ?? Number.NaN;
}
