// Alarms that inspect-plan sets, rung by mtping.
import assert from 'node:assert/strict';
import { eventually } from '../../cli/cluster/eventually.ts';
import { alarmName } from '../../shared/runtime/alarm-format.ts';
import { causeOf, PING_SOURCES, PLANS, quiet, runsOf } from './delivery.ts';

const PLAN = { apiVersion: 'kubeeye.kubesphere.io/v1alpha2', kind: 'InspectPlan' };
const TICKERS = ['tick-a', 'tick-b', 'tick-c', 'tick-d'];
const RINGS = 4;
/** A ring that was missed is made up a minute later, so one within this is the first. */
const ON_TIME_MS = 5000;

const alarmOf = (name) => `${PING_SOURCES}/${alarmName('inspect-plan', { ...PLAN, name })}`;

function ringsOf(world, name) {
  return runsOf(world, name).flatMap((run) => {
    const ring = causeOf(world, run);
    const due = Date.parse(ring?.headers['ce-wakeat']);
    if (Number.isNaN(due)) return [];
    const delivery = world.network.messages.findLast(({ headers }) => headers['ce-id'] === run.eventId);
    return { due, sentMs: ring.at - due, arrivedMs: delivery.at - due };
  });
}

export async function ringsOnTime(world) {
  const spec = { schedule: '@every 5s', ruleNames: [{ name: 'kernel-settings' }] };
  await world.plane.apply(TICKERS.map((name) => ({ ...PLAN, metadata: { name }, spec })));
  const uids = () => Promise.all(TICKERS.map(async (name) => (await world.get(alarmOf(name))).metadata.uid));
  const first = await eventually(uids);
  await eventually(() => {
    for (const name of TICKERS) assert.ok(new Set(ringsOf(world, name).map(({ due }) => due)).size >= RINGS, name);
  }, 40_000);
  assert.deepEqual(await uids(), first, 'an alarm was replaced, not moved');
  const rings = TICKERS.flatMap((name) => ringsOf(world, name));
  for (const { sentMs, arrivedMs } of rings) assert.ok(sentMs >= 0 && arrivedMs < ON_TIME_MS, `${arrivedMs} ms late`);
  const spread = (field) => {
    const sorted = rings.map((ring) => ring[field]).sort((a, b) => a - b);
    return `${sorted[0]} to ${sorted.at(-1)} ms late (median ${sorted[sorted.length >> 1]})`;
  };
  return `${rings.length} rings left mtping ${spread('sentMs')} and reached the pod ${spread('arrivedMs')}`;
}

export async function removesAlarms(world) {
  for (const name of TICKERS) assert.ok((await world.get(alarmOf(name))).metadata.finalizers?.length > 0);
  const isGone = (name) => assert.rejects(world.get(alarmOf(name)), { code: 404 });
  const [suspended, ...deleted] = TICKERS;
  await world.patch(`${PLANS}/${suspended}`, { spec: { suspend: true } });
  await Promise.all(deleted.map((name) => world.delete(`${PLANS}/${name}`)));
  await eventually(() => Promise.all(TICKERS.map(isGone)));

  const rung = ringsOf(world, suspended).length;
  await world.patch(`${PLANS}/${suspended}`, { spec: { suspend: false } });
  await eventually(() => assert.ok(ringsOf(world, suspended).length > rung, 'the resumed plan has not rung'));
  await world.delete(`${PLANS}/${suspended}`);
  await eventually(() => isGone(suspended));
  await quiet(world);
  const failed = world.runs.filter(({ outcome }) => outcome === 'failed').map(({ reason }) => reason);
  return `${failed.length} of ${world.runs.length} runs so far failed${failed.map((reason) => `\n       ${reason}`).join('')}`;
}
