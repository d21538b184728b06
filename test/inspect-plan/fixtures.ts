import { afterAll, beforeAll } from 'vitest';
import { builtInFunctions } from '../../cli/functions.ts';
import { startCluster } from '../../cli/testing/index.ts';
import { InspectPlan, InspectRule, InspectTask } from '../../functions/inspect-plan/kinds.ts';
import { Event } from '../../shared/protocols/events.ts';
import { PingSource } from '../../shared/runtime/alarm-format.ts';

export const K = 'kubeeye.kubesphere.io/';
export const source = builtInFunctions.find(({ definition }) => definition.name === 'inspect-plan');
export const ruleNames = (...names) => names.map((name) => ({ name }));

/** Far enough ahead for every task to be old, and hours away from any firing that the tests use. */
export const NOON = '2081-01-15T12:00:00Z';
export const clockAt = (time) => ({ clockOffsetMs: Date.parse(time) - Date.now() });

/** One cluster for the calling file, and short ways to act in it as a user or as KubeEye would. */
export function useCluster(options = {}) {
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster({ functions: [source], ...options });
  });
  afterAll(() => cluster?.stop());

  const kit = {
    get cluster() {
      return cluster;
    },
    plan: (name) => cluster.api.get(InspectPlan.unchecked, { name }),
    rule: (name) => cluster.api.get(InspectRule, { name }),
    task: (name) => cluster.api.get(InspectTask, { name }),
    tasks: (plan) => cluster.api.list(InspectTask, { labels: { [`${K}plan-name`]: plan } }),
    taskNames: async (plan) => (await kit.tasks(plan)).map(({ metadata }) => metadata.name),
    count: async (rule) => (await kit.rule(rule)).metadata.annotations?.[`${K}join-plan-num`],
    alarms: async (plan) =>
      (await cluster.api.list(PingSource)).filter(({ spec }) => JSON.parse(spec.data).name === plan),
    warnings: async (plan) =>
      (await cluster.api.list(Event, { namespace: 'default' }))
        .filter((event) => event.type === 'Warning' && event.involvedObject.name === plan)
        .map(({ reason, message }) => `${reason}: ${message}`),

    addRule: (name, metadata = {}) => cluster.api.create(InspectRule, { metadata: { name, ...metadata }, spec: {} }),
    async addPlan(name, spec, { status, ...metadata } = {}) {
      const plan = await cluster.api.create(InspectPlan, { metadata: { name, ...metadata }, spec });
      return status ? cluster.api.patchStatus(InspectPlan, plan, status) : plan;
    },
    async addTask({ apiVersion, kind, metadata }, name, status, spec = {}) {
      const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
      const task = await cluster.api.create(InspectTask, {
        metadata: { name, labels: { [`${K}plan-name`]: metadata.name }, ownerReferences: [owner] },
        spec,
      });
      return status ? cluster.api.patchStatus(InspectTask, task, status) : task;
    },
    /** Starts again if the function wrote in between. */
    async edit(kind, name, { status, ...changes }) {
      const read = await cluster.api.get(kind.unchecked, { name });
      try {
        return await (status ? cluster.api.patchStatus(kind, read, status) : cluster.api.patch(kind, read, changes));
      } catch (error) {
        if (error.code !== 409) throw error;
        return kit.edit(kind, name, { status, ...changes });
      }
    },
    remove: async (kind, name) => cluster.api.delete(kind, await cluster.api.get(kind.unchecked, { name })),
  };
  return kit;
}
