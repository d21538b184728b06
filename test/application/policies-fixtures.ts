import { afterAll, beforeAll, beforeEach } from 'vitest';
import { Application } from '../../functions/application/kinds.ts';
import { handlesFor, OBJECTS } from './dispatch-fixtures.ts';
import { application, keyOf, readApp, settle, startWorld } from './fixtures.ts';

export const policy = (type, properties, name = type) => ({ name, type, properties });
/** One rule, for the objects of these names. */
export const ruleFor = (type, resourceNames, rule = {}, more = {}) =>
  policy(type, { rules: [{ selector: { resourceNames }, ...rule }], ...more });
export const under = (...policies) => ({ policies });

export const configMap = (name, data = {}, metadata = {}, more = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default', ...metadata },
  data,
  ...more,
});

export const ownerOf = (object) => object.metadata.labels?.['app.oam.dev/name'];
export const statusText = (object) => JSON.stringify(object.status);
/** A write that is no dry run. */
export const isWrite = (method, name) => (call) =>
  call.method === method &&
  !call.query.dryRun &&
  (method === 'POST' ? call.body.metadata.name === name : call.path.endsWith(`/${name}`));

/** A cluster for the file, with the function twice: `fn`, and `slow` behind `proxy`. */
export function usePolicyWorld() {
  const world = {};
  beforeAll(async () => {
    const cluster = await startWorld();
    world.cluster = cluster;
    await cluster.apply(OBJECTS);
    world.proxy = await cluster.proxy();
    [world.fn, world.slow] = await Promise.all([
      cluster.run(application),
      cluster.run(application, { via: world.proxy }),
    ]);
  });
  beforeEach(() => world.proxy.reset());
  afterAll(() => world.cluster?.stop());

  return {
    world,
    ...handlesFor(world),
    async settled(name) {
      await settle(world.fn, name);
      return readApp(world.cluster, name);
    },
    /** Asks for the deletion, and runs no pass. */
    condemn: async (name) => world.cluster.api.delete(Application.unchecked, await readApp(world.cluster, name)),
    get: async (kind, name) => JSON.parse(await world.cluster.kubectl('get', kind, name, '-o', 'json')),
    patch: (kind, name, changes) =>
      world.cluster.kubectl('patch', kind, name, '--type=merge', '-p', JSON.stringify(changes)),
    /** Stops a pass at one call, lets `meanwhile` happen, and lets it finish. */
    async interrupt(name, match, meanwhile) {
      const held = world.proxy.hold(match);
      const answer = world.slow.reconcile(keyOf(name));
      await held.reached;
      await meanwhile();
      held.release();
      await answer;
      await settle(world.fn, name);
    },
  };
}
