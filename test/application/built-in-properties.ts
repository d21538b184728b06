// Properties for KubeVela's built-in types, by name.
const image = 'example.com/app:1';
const env = [{ name: 'MODE', value: 'test' }];
const pod = { image, cmd: ['serve'], env, cpu: '0.5', memory: '64Mi' };
const served = {
  ...pod,
  ports: [{ port: 80, expose: true }],
  volumeMounts: { emptyDir: [{ name: 'tmp', mountPath: '/tmp' }] },
};
export const settings = (name: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { a: 'b' },
});
const site = { domain: 'shop.example.com', http: { '/': 80 } };
const labelSelector = { matchLabels: { tier: 'web' } };

export const COMPONENTS: Record<string, Record<string, unknown>> = {
  'cron-task': { ...pod, schedule: '0 3 * * *' },
  daemon: served,
  'k8s-objects': { objects: [settings('one'), settings('two')] },
  raw: settings('one'),
  'ref-objects': { objects: [{ resource: 'configmaps', name: 'one', namespace: 'default' }] },
  statefulset: served,
  task: pod,
  webservice: served,
  worker: pod,
};

/** Each goes on a `webservice` named `web`, and must leave the text beside it in what is rendered. */
export const TRAITS: Record<string, [Record<string, unknown>, string]> = {
  affinity: [{ podAntiAffinity: { required: [{ labelSelector, topologyKey: 'zone' }] } }, '"topologyKey":"zone"'],
  annotations: [{ note: 'hello' }, '"note":"hello"'],
  command: [{ command: ['run'], args: ['-v'] }, '"command":["run"]'],
  configmap: [{ volumes: [{ name: 'conf', mountPath: '/conf', data: { a: 'b' } }] }, '"mountPath":"/conf"'],
  'container-image': [{ image: 'example.com/app:2', imagePullPolicy: 'Always' }, 'app:2'],
  'container-ports': [{ ports: [{ containerPort: 81, hostPort: 8081 }] }, '"hostPort":8081'],
  cpuscaler: [{ max: 4 }, '"maxReplicas":4'],
  env: [{ env: { MODE: 'live', EXTRA: '1' } }, '"value":"live"'],
  expose: [{ ports: [{ port: 90 }] }, '"port":90'],
  gateway: [site, 'shop.example.com'],
  hostalias: [{ hostAliases: [{ ip: '192.0.2.1', hostnames: ['db'] }] }, '"hostnames":["db"]'],
  hpa: [{ max: 4, mem: { value: 70 } }, '"averageUtilization":70'],
  ingress: [site, 'shop.example.com'],
  'ingress-1-20': [site, 'shop.example.com'],
  'init-container': [{ name: 'prepare', image, appMountPath: '/work', initMountPath: '/out' }, '"name":"prepare"'],
  'json-merge-patch': [{ spec: { minReadySeconds: 7 } }, '"minReadySeconds":7'],
  'json-patch': [{ operations: [{ op: 'add', path: '/spec/paused', value: true }] }, '"paused":true'],
  'k8s-update-strategy': [{ strategy: { type: 'Recreate' } }, '"type":"Recreate"'],
  labels: [{ tier: 'front' }, '"tier":"front"'],
  lifecycle: [{ preStop: { exec: { command: ['drain'] } } }, '"command":["drain"]'],
  nocalhost: [{ port: 90, image: 'example.com/dev:1' }, 'dev:1'],
  'node-affinity': [{ affinity: { disk: ['ssd'] }, tolerations: { spot: 'yes' } }, '"values":["ssd"]'],
  podsecuritycontext: [{ fsGroup: 2000 }, '"fsGroup":2000'],
  'pure-ingress': [site, 'shop.example.com'],
  pvc: [
    {
      claimName: 'data',
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
      volumesToMount: [{ name: 'data', mountPath: '/data' }],
    },
    '"mountPath":"/data"',
  ],
  resource: [{ cpu: 2, memory: '128Mi' }, '"memory":"128Mi"'],
  scaler: [{ replicas: 3 }, '"replicas":3'],
  securitycontext: [{ runAsUser: 1000, dropCapabilities: ['ALL'] }, '"drop":["ALL"]'],
  'service-account': [
    {
      name: 'reader',
      create: true,
      privileges: ['namespace', 'cluster'].map((scope) => ({
        scope,
        verbs: ['get'],
        apiGroups: [''],
        resources: ['pods'],
      })),
    },
    '"serviceAccountName":"reader"',
  ],
  'service-binding': [{ envMappings: { TOKEN: { secret: 'login' } } }, '"name":"login"'],
  sidecar: [{ name: 'helper', image }, '"name":"helper"'],
  'startup-probe': [{ tcpSocket: { port: 80 } }, '"startupProbe"'],
  storage: [
    {
      pvc: [{ name: 'files', mountPath: '/files' }],
      emptyDir: ['a', 'b'].map((subPath) => ({ name: 'scratch', mountPath: `/${subPath}`, subPath })),
    },
    '"subPath":"a"},{"name":"emptydir-scratch","mountPath":"/b"',
  ],
  topologyspreadconstraints: [{ constraints: [{ maxSkew: 2, topologyKey: 'zone', labelSelector }] }, '"maxSkew":2'],
  volumes: [{ volumes: [{ name: 'cache' }] }, '"name":"cache"'],
};
