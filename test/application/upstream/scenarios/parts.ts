// Pieces of the scenarios' Applications. They use KubeVela's built-in definitions.
import { STUCK_IMAGE } from '../readiness.ts';

export const configMap = (name, data = { text: 'one' }) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});

/** A component that is the ConfigMap of its name. */
export const note = (name, text = 'one') => ({
  name,
  type: 'k8s-objects',
  properties: { objects: [configMap(name, { text })] },
});

export const server = (name, image = 'example.com/server:1') => ({ name, type: 'webservice', properties: { image } });

export const stuckServer = (name) => server(name, STUCK_IMAGE);

export const policy = (type, properties) => ({ name: type, type, properties });

export const forComponents = (type, componentNames, rule = {}) =>
  policy(type, { rules: [{ selector: { componentNames }, ...rule }] });

export const deliver = (component, more = {}) => ({
  name: component,
  type: 'apply-component',
  properties: { component },
  ...more,
});

export const gate = (name, more = {}) => ({ name, type: 'suspend', ...more });

/** The interval makes KubeVela's controller look again within a stage, and not after five minutes. */
export function app(components, { name = 'shop', steps, annotations, ...spec } = {}) {
  return {
    apiVersion: 'core.oam.dev/v1beta1',
    kind: 'Application',
    metadata: { name, annotations: { 'app.oam.dev/reconcile-interval': '10s', ...annotations } },
    spec: { components, ...(steps && { workflow: { steps } }), ...spec },
  };
}

export const published = (version) => ({ annotations: { 'app.oam.dev/publishVersion': version } });

export const applying =
  (...objects) =>
  (user) =>
    user.apply(...objects);

export const deleting =
  (name = 'shop') =>
  (user) =>
    user.remove(app([], { name }));

export const editing =
  (name, text = 'edited') =>
  (user) =>
    user.patch(configMap(name), { data: { text } });

export const inTurn =
  (...acts) =>
  async (user) => {
    for (const act of acts) await act(user);
  };
