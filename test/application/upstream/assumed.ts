// Objects that an example's text takes for granted, but does not spell out.
const labelled = (name) => ({ labels: { app: name } });

export const deployment = (name, labels) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, labels },
  spec: {
    selector: { matchLabels: labelled(name).labels },
    template: { metadata: labelled(name), spec: { containers: [{ name: 'main', image: 'example.com/server:1' }] } },
  },
});

const core = (kind, metadata, body) => ({ apiVersion: 'v1', kind, metadata, ...body });

/** By the name of the example's Application: `[object, cluster]`. */
export const ASSUMED = {
  'nginx-publish-version': [[deployment('nginx-publish-version')]],
  'ref-objects-example': [[core('Secret', { name: 'image-credential-to-copy' }, { stringData: { user: 'nobody' } })]],
  'ref-objects-duplicate-deployments': [
    [deployment('chosen', { 'need-duplicate': 'true' }), 'hangzhou-1'],
    [deployment('passed-over'), 'hangzhou-1'],
  ],
  'ref-objects-multiple-resources': [
    [deployment('nginx-ref-multiple-resources')],
    [core('Service', { name: 'nginx-ref-multiple-resources' }, { spec: { ports: [{ port: 80 }] } })],
  ],
  'read-object': [
    [core('ConfigMap', { name: 'my-cm-name', namespace: 'default' }, { data: { cpu: '0.25', memory: '64Mi' } })],
  ],
};
