import { afterAll, beforeAll, expect } from 'vitest';
import { builtInFunctions } from '../../cli/functions.ts';
import { startCluster } from '../../cli/testing/index.ts';
import { ChaosEngine, ChaosSchedule } from '../../functions/chaos-schedule/kinds.ts';
import { Event } from '../../shared/protocols/events.ts';

export const source = builtInFunctions.find(({ definition }) => definition.name === 'chaos-schedule');
export const key = (name) => ({ namespace: 'default', name });

/** A time on a Wednesday far enough ahead for every engine to be old. */
export const T = (time) => `2081-01-15T${time.padEnd(8, ':00')}Z`;
export const named = (schedule, time) => `${schedule}-${Date.parse(T(time)) / 1000}`;

export const NOW = { schedule: { now: true } };
/** Every ten minutes from noon, unless told otherwise. */
export const repeating = (repeat = {}, spec = {}) => ({
  schedule: {
    repeat: {
      timeRange: { startTime: T('12:00') },
      properties: { minChaosInterval: { minute: { everyNthMinute: 10 } } },
      ...repeat,
    },
  },
  ...spec,
});

/** One cluster for the calling file, and short ways to act in it as a user or as Litmus's operator would. */
export function useCluster() {
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster({ functions: [source] });
  });
  afterAll(() => cluster?.stop());

  const kit = {
    get cluster() {
      return cluster;
    },
    start: (time, options) => cluster.run(source, { clockOffsetMs: Date.parse(T(time)) - Date.now(), ...options }),
    /** One pass, by a new process whose clock shows that time. */
    async pass(name, time, options) {
      const fn = await kit.start(time, options);
      const { status, body } = await fn.reconcile(key(name));
      await fn.kill();
      expect(status, JSON.stringify(body)).toBe(200);
      return body;
    },
    add: (name, spec, metadata) =>
      cluster.api.create(ChaosSchedule, {
        metadata: { ...key(name), ...metadata },
        spec: { engineTemplateSpec: { chaosServiceAccount: 'runner' }, ...spec },
      }),
    schedule: (name) => cluster.api.get(ChaosSchedule.unchecked, key(name)),
    status: async (name) => (await kit.schedule(name)).status,
    engine: (name) => cluster.api.get(ChaosEngine, key(name)),
    engines: async (schedule) =>
      (await cluster.api.list(ChaosEngine)).filter((e) => e.metadata.ownerReferences?.[0].name === schedule),
    names: async (schedule) => (await kit.engines(schedule)).map(({ metadata }) => metadata.name),
    events: async (name) =>
      (await cluster.api.list(Event, { namespace: 'default' })).filter((event) => event.involvedObject.name === name),
    reasons: async (name) => (await kit.events(name)).map(({ reason }) => reason).sort(),
    /** Starts again if the function wrote in between. */
    async edit(name, changes, kind = ChaosSchedule) {
      try {
        return await cluster.api.patch(kind.unchecked, await cluster.api.get(kind.unchecked, key(name)), changes);
      } catch (error) {
        if (error.code !== 409) throw error;
        return kit.edit(name, changes, kind);
      }
    },
    setState: (name, scheduleState) => kit.edit(name, { spec: { scheduleState } }),
    finish: (engine, engineStatus = 'completed') => kit.edit(engine, { status: { engineStatus } }, ChaosEngine),
    remove: async (engine) => cluster.api.delete(ChaosEngine, await kit.engine(engine)),
  };
  return kit;
}
