import { afterAll, beforeAll, beforeEach, expect } from 'vitest';
import { defineKind } from 'zeroloop';
import { startCluster } from '../../cli/testing/index.ts';
import { AppliedWork, Work } from '../../functions/work/kinds.ts';
import { keyOf, work as source, workOf } from './real-fixtures.ts';

export const ORPHAN = { 'zeroloop.dev/deletion-policy': 'Orphan' };
export const ConfigMap = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });

export const map = (name, data = { v: '1' }, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { ...keyOf(name), ...metadata },
  data,
});

export const job = (name, spec = {}, container = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: keyOf(name),
  spec: {
    ...spec,
    template: {
      metadata: { labels: { app: name } },
      spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'app:1', ...container }] },
    },
  },
});

export const conditionOf = ({ conditions }, type = 'Applied') => conditions.find((each) => each.type === type);

/** Reads and writes as the administrator of both. */
export function handlesFor(clusters) {
  return {
    put(name, manifests, annotations = undefined) {
      return clusters.hub.apply({ ...workOf(name, manifests), metadata: { ...keyOf(name), annotations } });
    },
    work: (name) => clusters.hub.api.get(Work, keyOf(name)),
    remove: async (name) => clusters.hub.api.delete(Work, await clusters.hub.api.get(Work, keyOf(name))),
    ledger: (name) => clusters.spoke.api.get(AppliedWork, { name: `default.${name}` }),
    live: (name) => clusters.spoke.api.get(ConfigMap, keyOf(name)),
    async edit(name, changes) {
      const { api } = clusters.spoke;
      return api.patch(ConfigMap, await api.get(ConfigMap, keyOf(name)), changes, { fieldManager: 'someone' });
    },
    async messages(name) {
      const { status } = await clusters.hub.api.get(Work, keyOf(name));
      return status.manifestConditions.map((entry) => conditionOf(entry).message);
    },
  };
}

export async function pass(running, name) {
  const answer = await running.reconcile(keyOf(name));
  expect(answer.status, JSON.stringify(answer.body)).toBe(200);
  return answer.body;
}

/** One cluster as hub and spoke, and one process that reaches it through a proxy. */
export function useOneCluster(controllers = undefined) {
  const kit = {};
  beforeAll(async () => {
    const cluster = await startCluster({ functions: [source], controllers });
    const proxy = await cluster.proxy();
    Object.assign(kit, { cluster, hub: cluster, spoke: cluster, proxy, fn: await cluster.run(source, { via: proxy }) });
  });
  beforeEach(() => kit.proxy.reset());
  afterAll(() => kit.cluster?.stop());
  const handles = handlesFor(kit);
  const run = (name) => pass(kit.fn, name);
  const deliver = async (name, ...rest) => {
    await handles.put(name, ...rest);
    return run(name);
  };
  const tearDown = async (name) => {
    await handles.remove(name);
    return run(name);
  };
  return { kit, ...handles, run, deliver, tearDown };
}
