// Runs the built function, and wakes it as its watches and alarms would.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { SYSTEM_NAMESPACE } from './examples.ts';
import { listAt, reportReady } from './readiness.ts';
import { APPLICATIONS } from './snapshot.ts';
import { hasTimerRunning } from './timers.ts';
import { inParallel, makeAdministrator } from './world.ts';

/** A later alarm is a retry that has backed off, unless a step's timer is running. */
const SOON_MS = 8000;
const MOST_PASSES = 40;
const ENTRY = new URL('../../../functions/application/index.ts', import.meta.url);

export async function startOurs(cue, world) {
  const { default: definition } = await import(ENTRY.href);
  // The examples render all sorts of kinds, and upstream's chart grants its controller the same.
  await makeAdministrator(world.hub, { name: definition.name, namespace: 'zeroloop' });
  const running = await world.hub.run({ definition, entry: fileURLToPath(ENTRY) }, { env: { ZEROLOOP_CUE: cue } });
  return { settle: () => settle(running, world), stop: running.stop };
}

/** Gives the answers by namespace, in order. */
async function settle(running, world) {
  const definitions = await listAt(world.hub, '/apis/core.oam.dev/v1beta1/componentdefinitions');
  for (const each of definitions) if (each.metadata.namespace !== SYSTEM_NAMESPACE) await running.changed(each);

  const answers = new Map();
  const alarms = new Map();
  let stirred;
  for (;;) {
    const applications = await listAt(world.hub, APPLICATIONS);
    const alarmOf = (application) => {
      const { at, setAt } = alarms.get(application.metadata.uid) ?? {};
      return at && (at - setAt <= SOON_MS || hasTimerRunning(application)) ? at : Infinity;
    };
    const due = applications.filter(
      (each) => (stirred?.has(each.metadata.namespace) ?? true) || alarmOf(each) <= Date.now(),
    );
    const next = Math.min(...applications.map(alarmOf));
    if (due.length === 0 && next === Infinity) return answers;
    if (due.length === 0) await sleep(Math.max(0, next - Date.now()));

    const written = [];
    await inParallel(due, 4, async ({ metadata: { name, namespace, uid } }) => {
      const setAt = Date.now();
      const { status, body } = await running.reconcile({ name, namespace });
      const all = [...(answers.get(namespace) ?? []), { name, status, ...body }];
      if (all.filter((each) => each.name === name).length > MOST_PASSES) {
        throw new Error(`${namespace}/${name} does not come to rest: ${JSON.stringify(body)}`);
      }
      answers.set(namespace, all);
      // One with no reason is only the next round of drift repair.
      alarms.set(uid, { at: body.reason && Date.parse(body.wakeAt), setAt });
      if (body.writes?.length !== 0) written.push(namespace);
    });
    stirred = new Set([...written, ...(await reportReady(world))]);
  }
}
