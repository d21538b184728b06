// Runs the steps in order, as each builds on the last. main.ts starts this, in isolation.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { runText } from '../../cli/sandbox/log.ts';
import { acceptsAlarms, acceptsInstalls, refusesBadObjects } from './admission.ts';
import { removesAlarms, ringsOnTime } from './alarms.ts';
import { converges, installs, sweeps, sweepsFirst } from './delivery.ts';
import { requireIsolation } from './network.ts';
import { sameDeliveries, sameRetries, sameRouting, sameSources } from './sandbox.ts';
import { installKnative, startWorld } from './world.ts';

const STEPS = [
  ['Knative starts', installKnative],
  ['The webhooks refuse bad objects', refusesBadObjects],
  ['The webhooks accept every install, with no warning', acceptsInstalls],
  ['The webhooks accept alarms', acceptsAlarms],
  ['knative/ is applied, and its functions answer behind queue-proxy', installs],
  ['It becomes Ready, and its Jobs sweep what was there before', sweepsFirst],
  ["Each function converges from the source's events", converges],
  ["Each sweep's PingSource fans out, and the passes write nothing", sweeps],
  ['Alarms ring on time and are moved', ringsOnTime],
  ['Alarms are removed despite their finalizer', removesAlarms],
  ['The sandbox sends the same events', sameSources],
  ['The sandbox routes to the same functions', sameRouting],
  ['The sandbox delivers the same headers and bodies', sameDeliveries],
  ['The sandbox retries the same answers', sameRetries],
  ['Every program is still running', residentMemory],
];

/** Nothing that follows one of these can pass without it. */
const FOUNDATIONS = [installKnative, installs, sweepsFirst, converges];

function residentMemory({ programs, containers }) {
  for (const child of [...programs.values(), ...containers.values()]) assert.ok(child.isRunning(), child.failure());
  const lines = [...programs].map(([name, { pid }]) => {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    const mebibytes = (field) => Math.round(Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)[1]) / 1024);
    return `\n       ${name.padEnd(36)} ${mebibytes('VmRSS')} MiB resident, ${mebibytes('RssAnon')} of them its own data`;
  });
  return lines.sort().join('');
}

/** Knative looks for an OIDC issuer even with that feature off, and says that its failure can be ignored. */
const isComplaint = (line) => /"(error|fatal)"|^E\d/i.test(line) && !line.includes('You can ignore');

function explain({ programs, containers, runs }, error) {
  for (const [name, child] of [...programs, ...containers]) {
    const lines = child.tail().split('\n');
    const shown = child.isRunning() ? lines.filter((line) => isComplaint(line)).slice(-2) : lines;
    for (const line of shown) console.error(`${name}: ${line.replace(/"stacktrace".*/, '').slice(0, 600)}`);
  }
  console.error(runs.slice(-10).map(runText).join('\n'));
  console.error(error.message);
}

requireIsolation();
const world = await startWorld();
let failures = 0;
for (const [title, step] of STEPS) {
  try {
    const detail = await step(world);
    console.log(`ok     ${title}${detail ? `: ${detail}` : ''}`);
  } catch (error) {
    console.log(`FAILED ${title}`);
    explain(world, error);
    failures++;
    if (FOUNDATIONS.includes(step)) break;
  }
}
await world.stop();
process.exit(failures > 0 ? 1 : 0);
