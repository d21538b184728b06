// What Knative's webhooks make of our objects.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { eventually } from '../../cli/cluster/eventually.ts';
import { parseYaml } from '../../cli/cluster/requests.ts';
import { alarmName, alarmSpec } from '../../shared/runtime/alarm-format.ts';
import { INGRESS, NAMES } from './world.ts';

export const KNATIVE = fileURLToPath(new URL('../../knative', import.meta.url));
const ZEROLOOP = fileURLToPath(new URL('../../cli/zeroloop', import.meta.url));
const DRY_RUN = { dryRun: true };

/** Each passes the CRD's schema, so only a webhook can refuse it. */
const SPOILT = {
  PingSource: (spec) => Object.assign(spec, { schedule: 'garbage' }),
  Trigger: (spec) => Object.assign(spec, { filters: [{ cesql: 'NOT (' }] }),
  ApiServerSource: (spec) => Object.assign(spec, { mode: 'Neither' }),
  Service: (spec) => Object.assign(spec.template.spec, { timeoutSeconds: 601 }),
};

const MANIFESTS_FLAGS = [
  [],
  ['--oidc', '-n', 'elsewhere', '--sweep-period', '168h', '--env', 'ZEROLOOP_DEADLINE=2m'],
  ['work', 'remedy', '--relay', '--spoke-secret', 'spoke1', '--env', 'work:ZEROLOOP_INSTANCE=work-spoke1'],
];

export async function refusesBadObjects(world) {
  const namespaces = ['zeroloop', 'elsewhere', 'vela-system'];
  await world.plane.apply(namespaces.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })));
  const objects = parseYaml((await world.kubectl(['kustomize', KNATIVE])).stdout);
  for (const [kind, spoil] of Object.entries(SPOILT)) {
    const object = objects.find((candidate) => candidate.kind === kind);
    spoil(object.spec);
    const project = kind === 'Service' ? 'serving' : 'eventing';
    const refusal = new RegExp(`admission webhook "validation.webhook.${project}.knative.dev" denied`);
    await eventually(() => assert.rejects(world.plane.apply(object, DRY_RUN), refusal));
  }
  return Object.keys(SPOILT).join(', ');
}

export async function acceptsInstalls(world) {
  const relays = readdirSync(join(KNATIVE, 'components')).filter((name) => name.endsWith('-relay'));
  const kustomized = [NAMES, relays, [...NAMES, 'oidc']].map(async (components) => {
    const folder = mkdtempSync(join(world.plane.folder, 'overlay-'));
    const locate = (path) => relative(folder, join(KNATIVE, path));
    const overlay = { resources: [locate('base')], components: components.map((name) => locate(`components/${name}`)) };
    writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify(overlay));
    return world.kubectl(['kustomize', folder]);
  });
  const printed = MANIFESTS_FLAGS.map((flags) =>
    promisify(execFile)(ZEROLOOP, ['manifests', '--image', 'example.com/zeroloop:v1', ...flags]),
  );
  const installs = await Promise.all([...kustomized, ...printed]);
  let count = 0;
  for (const { stdout: manifests } of installs) {
    const { stdout, stderr } = await world.kubectl(
      ['create', '--dry-run=server', '-f', '-'],
      seenByWebhooks(manifests),
    );
    assert.equal(stderr, '', 'there is a warning');
    count += stdout.split('\n').filter((line) => line.includes('.knative.dev/')).length;
  }
  assert.ok(count > 0);
  return `${count} Knative objects in ${installs.length} installs`;
}

function seenByWebhooks(manifests) {
  const items = parseYaml(manifests).filter(({ kind }) => !/^(Namespace|ServiceAccount|.*Role(Binding)?)$/.test(kind));
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}

export async function acceptsAlarms({ plane }) {
  const times = ['2027-01-01T00:00:00Z', '2027-12-31T23:59:59Z', '2028-02-29T12:30:15Z'];
  const sinks = [
    { uri: `http://${INGRESS}/zeroloop/zeroloop` },
    { uri: `http://${INGRESS}/zeroloop/zeroloop`, audience: 'eventing.knative.dev/broker/zeroloop/zeroloop' },
    { ref: { apiVersion: 'serving.knative.dev/v1', kind: 'Service', name: 'work' } },
  ];
  const object = { apiVersion: 'example.com/v1', kind: 'Thing', namespace: 'default', name: 'a.b'.repeat(84) };
  const alarms = times.flatMap((time) =>
    sinks.map((sink) => ({
      apiVersion: 'sources.knative.dev/v1',
      kind: 'PingSource',
      metadata: { namespace: 'zeroloop', name: alarmName('work', object) },
      spec: alarmSpec('work', object, new Date(time), sink),
    })),
  );
  return `${(await plane.apply(alarms, DRY_RUN)).length} forms`;
}
