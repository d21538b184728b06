import { builtInFunctions } from '../../cli/functions.ts';
import { eventually, startCluster } from '../../cli/testing/index.ts';
import { OUTDATES_NOTES } from './support/rig.ts';

const COUNTS = [1, 10, 100];
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 15);
/** Room for a noisy machine. Quadratic growth would be ten times over. */
const TIME_SLACK = 1.25;
const GROUP = 'core.oam.dev/v1beta1';

const DEFINITIONS = [
  {
    apiVersion: GROUP,
    kind: 'ComponentDefinition',
    metadata: { name: 'page', namespace: 'default' },
    spec: {
      workload: { definition: { apiVersion: 'v1', kind: 'ConfigMap' } },
      schematic: {
        cue: {
          template: `
            parameter: text: string
            output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}`,
        },
      },
      status: {
        healthPolicy: 'isHealth: context.output.data.text == parameter.text',
        customStatus: 'message: "serving " + context.output.data.text',
      },
    },
  },
  {
    apiVersion: GROUP,
    kind: 'TraitDefinition',
    metadata: { name: 'footer', namespace: 'default' },
    spec: { schematic: { cue: { template: 'parameter: text: string\npatch: data: footer: parameter.text' } } },
  },
];

interface Pass {
  count: number;
  ms: number;
  calls: number;
}

/** A warm pass over a converged Application, each of whose components has a trait and a health rule. */
export async function measure(): Promise<string[]> {
  if (!(ROUNDS >= 1)) throw new Error('BENCH_ROUNDS must be a number, at least 1');
  const source = builtInFunctions.find(({ definition }) => definition.name === 'application');
  if (!source) throw new Error('there is no function named application');
  const cluster = await startCluster({ functions: [source] });
  try {
    await cluster.apply(DEFINITIONS);
    const proxy = await cluster.proxy();
    const misses: string[] = [];
    // The first process leaves the notes, which the second cannot use.
    for (const [title, env] of Object.entries({ 'At rest': {}, 'Whole pass': OUTDATES_NOTES })) {
      const [timed, counted] = await Promise.all([
        cluster.run(source, { env }),
        cluster.run(source, { env, via: proxy }),
      ]);
      const passes: Pass[] = [];
      for (const count of COUNTS) {
        const application = applicationOf(count);
        await cluster.apply(application);
        const pass = async (running = timed): Promise<number> => {
          const began = performance.now();
          const { body } = await running.reconcile(application.metadata);
          if (body?.outcome === 'done' && body.writes?.length === 0) return performance.now() - began;
          throw new Error(`${application.metadata.name} is not converged: ${JSON.stringify(body)}`);
        };
        await eventually(() => pass());
        // The first pass of a process also pays for discovery.
        await pass(counted);
        proxy.reset();
        await pass(counted);
        const times: number[] = [];
        for (let round = 0; round < ROUNDS; round++) times.push(await pass());
        const ms = times.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)] ?? Number.NaN;
        passes.push({ count, ms, calls: proxy.calls.length });
      }
      misses.push(...report(title, passes));
    }
    return misses;
  } finally {
    await cluster.stop();
  }
}

function applicationOf(count: number) {
  const name = `site-${count}`;
  const components = Array.from({ length: count }, (_, index) => ({
    name: `${name}-${index}`,
    type: 'page',
    properties: { text: `page ${index}` },
    traits: [{ type: 'footer', properties: { text: `footer ${index}` } }],
  }));
  return { apiVersion: GROUP, kind: 'Application', metadata: { name, namespace: 'default' }, spec: { components } };
}

function report(title: string, passes: Pass[]): string[] {
  console.log(`\n${title}: Node ${process.version}, median of ${ROUNDS}\n`);
  console.log('| Components | Time | API calls |\n|---|---|---|');
  for (const { count, ms, calls } of passes) console.log(`| ${count} | ${ms.toFixed(0)} ms | ${calls} |`);
  return passes.flatMap((pass, index) => {
    const smaller = passes[index - 1];
    if (!smaller) return [];
    const growth = pass.count / smaller.count;
    const range = `from ${smaller.count} to ${pass.count} components`;
    return [
      ...(pass.ms <= smaller.ms * growth * TIME_SLACK ? [] : [`time grows faster than the count ${range}`]),
      ...(pass.calls <= smaller.calls * growth ? [] : [`API calls grow faster than the count ${range}`]),
    ];
  });
}
