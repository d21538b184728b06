import { ChaosEngine, ChaosSchedule } from '../../../functions/chaos-schedule/kinds.ts';
import { edit, key, MINUTE, ownedBy, remove, scenariosOf, settle, skip, steps } from '../support.ts';

const NOON = '2081-01-15T12:00:00Z';
const FIRST = `drill-${Date.parse(NOON) / 1000}`;
const EVERY_TEN_MINUTES = {
  repeat: { timeRange: { startTime: NOON }, properties: { minChaosInterval: { minute: { everyNthMinute: 10 } } } },
};
const engineTemplateSpec = { chaosServiceAccount: 'runner' };

const add = (schedule, annotations) => (world) =>
  world.api.create(ChaosSchedule, {
    metadata: { ...key('drill'), annotations },
    spec: { engineTemplateSpec, schedule },
  });
const finish = (name) => (world) => edit(world, ChaosEngine, name, { status: { engineStatus: 'completed' } });
const change = (spec) => (world) => edit(world, ChaosSchedule, 'drill', { spec });
const removeSchedule = (world) => remove(world, ChaosSchedule, 'drill');
const everyHalfHour = change({
  schedule: { repeat: { properties: { minChaosInterval: { minute: { everyNthMinute: 30 } } } } },
});

export const chaosSchedule = scenariosOf(
  'chaos-schedule',
  {},
  {
    create: { change: add(EVERY_TEN_MINUTES), newer: steps(settle, finish(FIRST)) },
    'run-once': { change: add({ now: true }), newer: steps(settle, finish('drill')) },
    // The next slot falls due, and the first engine is trimmed.
    update: {
      before: steps(add(EVERY_TEN_MINUTES), settle),
      change: steps(
        finish(FIRST),
        (world) =>
          edit(world, ChaosSchedule, 'drill', { metadata: { annotations: { 'zeroloop.dev/history-limit': '0' } } }),
        skip(10 * MINUTE),
      ),
      newer: removeSchedule,
    },
    delete: {
      before: steps(add(EVERY_TEN_MINUTES), settle),
      change: removeSchedule,
      newer: add({ once: { executionTime: '2081-01-15T13:00:00Z' } }),
    },
    // Litmus's scheduler stopped after creating an engine, and before recording it.
    takeover: {
      async change(world) {
        const schedule = await add(EVERY_TEN_MINUTES)(world);
        const labels = { app: 'chaos-engine', chaosUID: schedule.metadata.uid };
        await world.api.create(ChaosEngine, {
          metadata: { ...key(FIRST), labels, ownerReferences: ownedBy(schedule) },
          spec: { ...engineTemplateSpec, engineState: 'active' },
        });
      },
      newer: everyHalfHour,
    },
  },
);
