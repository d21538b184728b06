import { CronExpressionParser } from 'cron-parser';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { parseYaml } from '../../cli/cluster/requests.ts';
import { Pod } from '../../cli/doctor/kinds.ts';
import { rbacOf } from '../../cli/manifests/rbac.ts';
import { scheduleEvery } from '../../cli/manifests/schedule.ts';
import { KNATIVE, kustomize, ofKind, overlay } from '../knative/kustomize.ts';
import { documented } from './documented.ts';
import { zeroloop } from './support.ts';

const attempt = (line) => zeroloop(['manifests', '--image=zeroloop:latest', ...line.split(' ').filter(Boolean)]);
async function manifests(line) {
  const { code, stdout, stderr } = await attempt(line);
  expect(code, stderr).toBe(0);
  return parseYaml(stdout);
}
const named = (all, kind, name) => ofKind(all, kind).find(({ metadata }) => metadata.name === name);
const podOf = (all, name, kind = 'Service') => named(all, kind, name).spec.template.spec;
const envOf = (...args) =>
  Object.fromEntries(podOf(...args).containers[0].env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));
const byName = (all) =>
  Object.fromEntries(
    all.map((object) => {
      const name = object.kind === 'Job' ? object.metadata.name.slice(0, -10) : object.metadata.name;
      return [
        `${object.kind} ${object.metadata.namespace} ${name}`,
        { ...object, metadata: { ...object.metadata, name } },
      ];
    }),
  );

test('with default flags it gives what knative/ does', async () => {
  expect(byName(await manifests(''))).toEqual(byName(await kustomize(KNATIVE)));
});

test('with --relay it gives what the relay components do', async () => {
  const components = ['components/remedy-relay', 'components/work-relay'];
  const folder = overlay({ resources: ['base'], components, images: [{ name: 'zeroloop', newTag: 'latest' }] });
  expect(byName(await manifests('work remedy --relay'))).toEqual(byName(await kustomize(folder)));
});

test('settings reach the functions that they are for, and the objects that must agree', async () => {
  const all = await manifests(
    'work inspect-plan -n ops --sweep-period work:2h --sweep-period 10m -l tier=on --watch-namespaces work:a,b ' +
      '--env work:ZEROLOOP_INSTANCE=blue --env ZEROLOOP_DEADLINE=90s --env ZEROLOOP_WORK_SERVICE_ACCOUNT=a/deployer --env NOTE=$(K_SINK)',
  );
  expect(envOf(all, 'inspect-plan')).toEqual({
    K_SINK: expect.stringMatching(/\/ops\/zeroloop$/),
    ZEROLOOP_SWEEP_PERIOD: '10m',
    ZEROLOOP_SELECTOR: 'tier=on',
    ZEROLOOP_DEADLINE: '90s',
    NOTE: '$$(K_SINK)',
  });
  expect(envOf(all, 'work')).toMatchObject({ ZEROLOOP_SWEEP_PERIOD: '2h', ZEROLOOP_WATCH_NAMESPACES: 'a,b' });
  expect(named(all, 'PingSource', 'work-sweep').spec).toMatchObject({
    schedule: '0 */2 * * *',
    ceOverrides: { extensions: { function: 'blue' } },
  });
  expect(named(all, 'Trigger', 'work').spec.filters[0].any[0]).toEqual({ exact: { function: 'blue' } });
  expect([podOf(all, 'work').timeoutSeconds, named(all, 'Trigger', 'work').spec.delivery.timeout]).toEqual([
    190,
    'PT240S',
  ]);
  expect(named(all, 'Role', 'ops:work:impersonate').rules[0].resourceNames).toEqual(['deployer']);
  expect(JSON.stringify(all)).not.toMatch(/"namespace":"zeroloop"|\.zeroloop\.svc/);
});

test("another cluster's Secret is mounted, and the rights for it go there", async () => {
  const line = 'work --spoke-secret edge --watch-namespaces edge';
  const [home, spoke] = await Promise.all([manifests(line), manifests(`${line} --rights-in spoke`)]);
  expect(podOf(home, 'work').volumes).toEqual([{ name: 'spoke', secret: { secretName: 'edge' } }]);
  expect(envOf(home, 'work').ZEROLOOP_SPOKE_KUBECONFIG).toBe(
    `${podOf(home, 'work').containers[0].volumeMounts[0].mountPath}/kubeconfig`,
  );
  for (const right of ['appliedworks', 'deployments']) {
    expect(JSON.stringify(home)).not.toContain(right);
    expect(JSON.stringify(spoke)).toContain(right);
  }
});

test("rights that only the objects' cluster needs go there, and are cluster-wide if one namespace will not do", async () => {
  const line = 'application --objects-secret vela --watch-namespaces shop';
  const [home, there] = await Promise.all([manifests(line), manifests(`${line} --rights-in objects`)]);
  expect(JSON.stringify(home)).not.toMatch(/vela-system|application:workloads/);
  expect(named(there, 'Role', 'zeroloop:application:vela-system').metadata.namespace).toBe('vela-system');
  expect(JSON.stringify(named(there, 'ClusterRole', 'zeroloop:application:objects'))).toContain('resourcetrackers');
  expect(named(there, 'ServiceAccount', 'application').metadata.namespace).toBe('zeroloop');
});

test('a function that lists its workloads may list all but Secrets', () => {
  const listed = (workloads) =>
    named(rbacOf({ name: 'audit', for: Pod, workloads }), 'ClusterRole', 'zeroloop:audit:workloads')
      .rules.filter(({ verbs }) => verbs.includes('list'))
      .flatMap(({ resources }) => resources);
  expect(listed({})).toEqual([]);
  expect(listed({ lists: true })).toEqual(expect.arrayContaining(['configmaps', 'deployments']));
  expect(listed({ lists: true })).not.toContain('secrets');
});

test('a right that is confined by a setting follows it', () => {
  const namespace = { variable: 'ZEROLOOP_AUDIT_HOME', schema: z._default(z.string(), 'usual') };
  const definition = { name: 'audit', for: Pod, permissions: [{ kind: Pod, verbs: ['delete'], namespace }] };
  const placesOf = (env) => ofKind(rbacOf(definition, { env }), 'Role').map(({ metadata }) => metadata.namespace);
  expect(placesOf({})).toEqual(['zeroloop', 'usual']);
  expect(placesOf({ ZEROLOOP_AUDIT_HOME: 'other' })).toEqual(['zeroloop', 'other']);
});

test("a relay shares its function's scope and instance, but not its other credentials", async () => {
  const all = await manifests(
    'work --relay work --objects-secret hub --spoke-secret edge --watch-namespaces a --env ZEROLOOP_INSTANCE=b',
  );
  expect(envOf(all, 'work-relay', 'Deployment')).toMatchObject({
    ZEROLOOP_WATCH_NAMESPACES: 'a',
    ZEROLOOP_INSTANCE: 'b',
  });
  expect(podOf(all, 'work-relay', 'Deployment').volumes).toEqual([{ name: 'objects', secret: { secretName: 'hub' } }]);
});

test('every sweep period that is accepted is kept evenly', () => {
  const accepted = [];
  for (let minutes = 1; minutes <= 8 * 24 * 60; minutes++) {
    try {
      accepted.push([minutes, scheduleEvery(minutes * 60_000)]);
    } catch (error) {
      expect(error.message).toMatch(/use \d+[mh]/);
    }
  }
  expect(accepted).toHaveLength(20);
  for (const [minutes, schedule] of accepted) {
    const times = CronExpressionParser.parse(schedule, { tz: 'UTC' })
      .take(62)
      .map((time) => time.getTime());
    expect(new Set(times.slice(1).map((time, index) => time - times[index]))).toEqual(new Set([minutes * 60_000]));
  }
});

test.concurrent.for([
  ['wrok', 'did you mean work?'],
  ['--sweep-period 45m', 'use 30m or 1h'],
  ['--watch-namespaces a', 'inspect-plan: ZEROLOOP_WATCH_NAMESPACES: inspectplans have no namespace'],
  ['work --selector=', 'ZEROLOOP_SELECTOR is empty'],
  ['work --spoke-secret edge', 'must name exactly one hub namespace'],
  ['work --spoke-secret token:hunter2/', 'no function is named'],
  ['work --objects-secret ./hunter2', 'takes the name of a Secret'],
  ['remedy --spoke-secret a', 'no such cluster is used by remedy'],
  ['inspect-plan --relay', 'inspect-plan cannot have one'],
  ['work --relay --oidc', 'sends no token'],
  ['--relay remedy', 'name the functions to install before --relay'],
  ['--env hunter2', 'NAME=VALUE'],
  ['--env ZEROLOOP_TIMEZON=UTC', 'did you mean ZEROLOOP_TIMEZONE?'],
  ['--env ZEROLOOP_WORK_DELETION_POLICY=Keep', 'work: ZEROLOOP_WORK_DELETION_POLICY'],
  ['--env ZEROLOOP_SPOKE_KUBECONFIG=hunter2', '--spoke-secret'],
  ['--env ZEROLOOP_OIDC_AUDIENCE=a', 'use --oidc'],
  ['--env ZEROLOOP_INSTANCE=a', 'two functions would both be a'],
  ['--image=https://a/b', '--image takes a reference'],
])('%s is refused', async ([line, message], { expect }) => {
  const { code, stdout, stderr } = await attempt(line);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/hunter2|\n./);
});

test('with --oidc it gives what the oidc component does', async () => {
  const components = ['components/inspect-plan', 'components/work', 'components/oidc'];
  const folder = overlay({ resources: ['base'], components, images: [{ name: 'zeroloop', newTag: 'latest' }] });
  expect(byName(await manifests('inspect-plan work --oidc'))).toEqual(byName(await kustomize(folder)));
});

test("the docs' commands work", async () => {
  const lines = documented('docs/deploy.md', { REGISTRY: 'example.com' }).filter(([name]) => name === 'manifests');
  expect(lines).toHaveLength(2);
  for (const line of lines) expect(ofKind(parseYaml((await zeroloop(line)).stdout), 'Service')).toHaveLength(2);
});
