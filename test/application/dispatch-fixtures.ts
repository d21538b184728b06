import { Application, ResourceTracker } from '../../functions/application/kinds.ts';
import { app, ConfigMap, define, keyOf, readApp, settle } from './fixtures.ts';

/** Renders the objects that it is given. */
export const OBJECTS = define(
  'Component',
  'objects',
  `
output: parameter.objects[0]
outputs: {for i, object in parameter.objects if i > 0 {"object-\\(i)": object}}
parameter: objects: [...{...}]`,
);

export const objects = (name, ...list) => ({ name, type: 'objects', properties: { objects: list } });
export const note = (name, text = 'hello') => ({ name, type: 'note', properties: { text } });

/** `world` gets its `cluster` and `fn` once they have started. */
export function handlesFor(world) {
  const put = (name, components, more = {}) => world.cluster.apply(app(name, { components, ...more }));
  return {
    put,
    async deploy(name, components, more) {
      await put(name, components, more);
      await settle(world.fn, name);
      return readApp(world.cluster, name);
    },
    async remove(name) {
      await world.cluster.api.delete(Application, await readApp(world.cluster, name));
      await settle(world.fn, name);
    },
    map: (name, namespace) => world.cluster.api.get(ConfigMap, keyOf(name, namespace)),
    trackers: (name) => world.cluster.api.list(ResourceTracker, { labels: { 'app.oam.dev/name': name } }),
  };
}
