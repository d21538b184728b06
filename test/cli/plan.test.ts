import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as z from 'zod/mini';
import { parseYaml } from '../../cli/cluster/requests.ts';
import { builtInFunctions } from '../../cli/functions.ts';
import { dryRunOnly } from '../../cli/preview/dry-run.ts';
import { planPass } from '../../cli/preview/pass.ts';
import { Preview } from '../../cli/preview/preview.ts';
import { eventually, startCluster, type TestCluster } from '../../cli/testing/index.ts';
import { createApi } from '../../shared/api/client.ts';
import { type ApiRequest, type Cluster, httpCluster } from '../../shared/api/cluster.ts';
import { defineKind, type KubeObject, refTo } from '../../shared/api/kind.ts';
import { defineFunction, done } from '../../shared/index.ts';
import { readConfig } from '../../shared/runtime/config.ts';
import { planning } from './plan-support.ts';
import { ROOT } from './support.ts';

const ConfigMap = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });
const example = (path: string) => readFileSync(join(ROOT, 'examples', path), 'utf8');
let cluster: TestCluster;

beforeAll(async () => {
  cluster = await startCluster({ functions: builtInFunctions });
  await cluster.kubectl(
    'create',
    'clusterrolebinding',
    'workloads',
    '--clusterrole=cluster-admin',
    '--serviceaccount=zeroloop:work',
    '--serviceaccount=zeroloop:application',
  );
});
afterAll(() => cluster?.stop());

const { cli, versions, started, planThenRun, kubectlApply } = planning(
  () => cluster,
  'ns,cm,secrets,events,deploy,cronjobs,crd,pingsources,works,appliedworks,applications,applicationrevisions,resourcetrackers,chaosschedules,chaosengines,inspectplans,inspectrules,inspecttasks,clusters,remedies',
);

const remove = (target: string) => cluster.kubectl('delete', target, '--wait=false');
const work = (name: string, manifests: object[]) =>
  JSON.stringify({
    apiVersion: 'multicluster.x-k8s.io/v1alpha1',
    kind: 'Work',
    metadata: { name },
    spec: { workload: { manifests } },
  });

describe('plan writes nothing, and lists the writes of the run that follows', () => {
  test('chaos-schedule', async () => {
    const [smoke] = example('chaos-schedule/schedules.yaml').split('---');
    expect((await planThenRun({ file: String(smoke) })).changes).toContain('create ChaosEngine');
    expect(await planThenRun('chaosschedule/smoke')).toMatchObject({ code: 0 });
    const halted = `${smoke}  scheduleState: halt\n`;
    expect((await planThenRun({ file: halted })).changes).toContain('update ChaosSchedule');
  });

  test('inspect-plan', async () => {
    const rule = example('inspect-plan/1-rule.yaml');
    await planThenRun({ file: rule });
    const file = String(example('inspect-plan/2-plans.yaml').split('---')[1]);
    const { changes } = await planThenRun({ file });
    expect(changes).toEqual(expect.arrayContaining(['create InspectTask', 'update InspectRule', 'create PingSource']));
    await planThenRun({ file: file.replace('30 2 * * *', '30 3 * * *') });
    const renamed = rule.replace('kernel-settings', 'second');
    await planThenRun({ file: file.replace('- name: kernel-settings', '- name: second') });
    const { objects } = JSON.parse((await cli(['plan', '-f', '-', '-o', 'json'], renamed)).stdout);
    expect(objects[0], 'a watch that writes').toMatchObject({ trigger: 'watch', writes: [{ kind: 'InspectRule' }] });
    await remove('inspectplan/nightly');
    expect((await planThenRun('inspectplan/nightly')).changes).toContain('delete PingSource');
  });

  test('remedy', async () => {
    await cluster.apply(example('remedy/clusters.yaml'));
    const [{ status }] = parseYaml(example('remedy/clusters.yaml')) as [{ status: object }];
    await cluster.kubectl(
      'patch',
      'cluster/member1',
      '--subresource=status',
      '--type=merge',
      '-p',
      JSON.stringify({ status }),
    );
    expect((await planThenRun({ file: example('remedy/dns-outage.yaml') })).changes).toEqual(['update Cluster']);
    await remove('remedy/dns-outage');
    expect((await planThenRun('cluster/member1')).changes).toEqual(['update Cluster']);
  });

  test('work', async () => {
    const file = example('work/greeter.yaml');
    const created = await planThenRun({ file });
    expect(created.changes).toEqual(expect.arrayContaining(['create Deployment', 'create ConfigMap']));
    expect(created.stdout, "the server's defaults").toContain('RollingUpdate');
    expect(await planThenRun('work/greeter')).toMatchObject({ code: 0, changes: [] });
    const changed = file.replace('greeter:1.0', 'greeter:2.0').replace(/ {6}- apiVersion: v1\n[\s\S]*/, '');
    expect((await planThenRun({ file: changed })).changes).toEqual(
      expect.arrayContaining(['update Deployment', 'delete ConfigMap']),
    );
    await remove('work/greeter');
    expect((await planThenRun('work/greeter')).changes).toEqual(
      expect.arrayContaining(['delete Deployment', 'delete Work']),
    );
  });

  test('work, with a namespace and a CRD of the same pass', async () => {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const file = work('fresh', [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'fresh' } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'inside', namespace: 'fresh' } },
      { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'first', namespace: 'fresh' } },
      {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: 'widgets.example.com' },
        spec: {
          group: 'example.com',
          scope: 'Namespaced',
          names: { kind: 'Widget', plural: 'widgets' },
          versions: [{ name: 'v1', served: true, storage: true, schema }],
        },
      },
    ]);
    expect((await planThenRun({ file })).changes).toEqual(
      expect.arrayContaining(['create Widget', 'create ConfigMap']),
    );
  });

  test('application, whose Secret stays hidden', async () => {
    const definitions = example('application/1-definitions.yaml')
      .replace('kind:       "ConfigMap"\n          data: ', 'kind: "Secret"\n          stringData: ')
      .replace('kind: ConfigMap', 'kind: Secret');
    const file = `${definitions}---\n${example('application/2-reports.yaml')}`;
    const created = await planThenRun({ file });
    expect(created.changes).toEqual(
      expect.arrayContaining(['create Secret', 'create CronJob', 'create ResourceTracker']),
    );
    expect(await planThenRun('application/reports')).toMatchObject({ code: 0, changes: [] });
    const updated = await planThenRun({ file: file.replace('team@', 'crew@') });
    expect(updated.changes).toContain('update Secret');
    await remove('application/reports');
    const deleted = await planThenRun('application/reports');
    expect(deleted.changes).toEqual(expect.arrayContaining(['delete Secret', 'delete Application']));
    for (const value of ['team@example.com', 'crew@example.com'].flatMap((text) => [text, btoa(text)])) {
      expect(created.stdout + updated.stdout + deleted.stdout).not.toContain(value);
    }
  });
});

test('no verb gets past the guard, though a delete has a body', async () => {
  const read = await cluster.api.create(ConfigMap, { metadata: { name: 'guarded', namespace: 'default' } });
  const api = createApi({ cluster: dryRunOnly(httpCluster(cluster.connection)) });
  await api.create(ConfigMap, { metadata: { name: 'imagined', namespace: 'default' } });
  await api.patch(ConfigMap, read, { data: { a: 'b' } });
  await api.apply(ConfigMap, { metadata: { name: 'guarded', namespace: 'default' }, data: { c: 'd' } });
  await api.delete(ConfigMap, read);
  expect(await cluster.api.get(ConfigMap, read.metadata)).toEqual(read);
  expect(await cluster.api.get(ConfigMap, { name: 'imagined', namespace: 'default' })).toBeUndefined();
});

test("a user's function only dry-runs in each of its clusters, and reads what it wrote", async () => {
  const sent: ApiRequest[] = [];
  const server = httpCluster(cluster.connection);
  const door = (): Cluster => ({
    describe: server.describe,
    request(request) {
      sent.push(request);
      return server.request(request);
    },
  });
  const Spoke = { variable: 'ZEROLOOP_SPOKE_KUBECONFIG' };
  const AsOther = { ...Spoke, impersonate: { variable: 'ZEROLOOP_MINE_USER', schema: z.optional(z.string()) } };
  const metadata = { name: 'mine', namespace: 'default', labels: { mine: 'yes' }, finalizers: ['example.com/hold'] };
  const definition = defineFunction({
    name: 'mine',
    for: ConfigMap,
    async reconcile(_, context) {
      for (const api of [context.api, context.connect({ server: 'https://127.0.0.1:1' }), context.cluster(Spoke)]) {
        const first = await api.create(ConfigMap, { metadata });
        const second = await api.patch(ConfigMap, first, { data: { a: 'b' } });
        await expect(api.patch(ConfigMap, first, { data: { a: 'stale' } })).rejects.toMatchObject({ code: 409 });
        await expect(api.patch(ConfigMap, second, { data: { 'a b': 'c' } })).rejects.toMatchObject({ code: 422 });
        expect(await api.patch(ConfigMap, second, { unknown: 1 })).toEqual(second);
        expect(await api.list(ConfigMap, { labels: metadata.labels })).toEqual([second]);
      }
      const other = context.cluster(AsOther);
      const read = async () => (await other.get(ConfigMap, metadata)) as KubeObject;
      await other.delete(ConfigMap, await read());
      await other.patch(ConfigMap, await read(), { metadata: { finalizers: null } });
      expect(await context.cluster(Spoke).get(ConfigMap, metadata)).toBeUndefined();
      return done();
    },
  });
  const others = new Map([Spoke, AsOther].map((other) => [other, door()]));
  const config = readConfig(definition, {});
  const preview = new Preview({ definition, config, objects: door(), others, connect: door, alarms: undefined });
  const subject = await cluster.api.create(ConfigMap, { metadata: { name: 'subject', namespace: 'default' } });
  const { outcome, reason, changes } = await planPass(preview, refTo(ConfigMap, subject.metadata));
  expect(outcome, reason).toBe('done');
  expect(changes.map((change) => `${change.action} in ${change.cluster}`)).toEqual([
    'create in objects',
    'create in 127.0.0.1:1',
  ]);
  expect(new Set(sent.map(({ verb, query }) => query?.dryRun ?? verb))).toEqual(new Set(['get', 'list', 'All']));
});

test('the diff shows which Secret value changes, and none of them', async () => {
  const withPassword = (password: string) =>
    work('login', [
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'login', namespace: 'default' },
        stringData: { user: 'operator', password },
      },
    ]);
  await planThenRun({ file: withPassword('first-password') });
  const { code, stdout } = await cli(['plan', '-f', '-'], withPassword('second-password'));
  expect(code).toBe(3);
  expect(stdout).toMatch(
    /# update secret\/login -n default\n(.*\n)*?- {2}password: \(hidden \d+\)\n\+ {2}password: \(hidden \d+\)\n {3}user: /,
  );
  for (const value of ['first-password', 'second-password', 'operator'])
    expect(stdout).not.toMatch(new RegExp(`${value}|${btoa(value)}`));
  const misspelt = await cli(['plan', '-f', '-'], withPassword('a"b').replace('"spec"', '"spce":1,"spec"'));
  expect(misspelt).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/standard input:1: .*unknown field "spce"/),
  });
  expect(misspelt.stderr).not.toContain('stringData');
});

test('the commands in the manual run', async () => {
  await cluster.apply(example('chaos-schedule/schedules.yaml'));
  const lines = readFileSync(join(ROOT, 'docs/commands/plan.md'), 'utf8').match(/^zeroloop .*/gm) ?? [];
  expect(lines).toHaveLength(5);
  for (const line of lines) {
    const args = line
      .split(' ')
      .slice(1)
      .map((arg) => arg.replace(/^examples/, join(ROOT, 'examples')));
    const { code, stdout, stderr } = await cli(args);
    expect([0, 3], `${line}\n${stdout}${stderr}`).toContain(code);
  }
});

test('--all counts stalled and refused objects, and fails', async () => {
  await kubectlApply(
    work('refused', [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'Not_A_Name', namespace: 'default' } }]),
  );
  await kubectlApply(example('inspect-plan/2-plans.yaml').split('---')[1]?.replace('30 2 * * *', 'often') ?? '');
  const { code, stdout } = await cli(['plan', '--all']);
  expect(stdout).toContain('1 stalled, 1 refused, 0 failed');
  expect(code).toBe(1);
});

test('a mistake gets one line', async () => {
  expect(await cli(['plan', 'work/nothing'])).toEqual({
    code: 1,
    stdout: '',
    stderr: 'zeroloop: work/nothing -n default does not exist\n',
  });
  expect(await cli(['plan', 'work/a', '--all'])).toMatchObject({ code: 2 });
  const mistyped = await cli(['plan', '-f', '-'], work('a', []).replace('"Work"', '"Wrok"'));
  expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining('did you mean work?') });
});

describe('explain', () => {
  const explain = (...args: string[]) => cli(['explain', 'chaosschedule/office-hours', ...args]);

  test('says that the function is not installed', async () => {
    expect((await explain()).stdout).toMatch(/Next wake: +never, until the function is installed/);
  });

  test('gives the Events, and the earlier of alarm and sweep', async () => {
    const anything = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await cluster.apply({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'services.serving.knative.dev' },
      spec: {
        group: 'serving.knative.dev',
        scope: 'Namespaced',
        names: { kind: 'Service', plural: 'services' },
        versions: [{ name: 'v1', served: true, storage: true, schema: anything }],
      },
    });
    const shipped = await cluster.kubectl('kustomize', join(ROOT, 'knative'));
    const own = (parseYaml(shipped) as { kind: string; metadata: { name: string } }[]).filter(
      ({ kind, metadata }) => ['Service', 'PingSource'].includes(kind) && metadata.name.includes('chaos-schedule'),
    );
    await eventually(() => cluster.apply(own));
    await cluster.kubectl(
      'patch',
      'chaosschedule/office-hours',
      '--type=merge',
      '-p',
      '{"spec":{"schedule":{"repeat":{"workHours":null,"workDays":null}}}}',
    );
    await (await started('chaos-schedule'))?.reconcile({ name: 'office-hours', namespace: 'default' });
    const before = await versions();
    const { alarmAt, sweepAt, nextWake, events, outcome } = JSON.parse((await explain('-o', 'json')).stdout);
    expect(await versions()).toBe(before);
    expect(outcome).toBe('waiting');
    expect(sweepAt).toMatch(/:[03]0:00Z$/);
    expect(await cluster.kubectl('get', 'pingsources', '-A', '-o', 'yaml')).toContain(`wake-at: "${alarmAt}"`);
    expect(nextWake.at).toBe([alarmAt, sweepAt].sort()[0]);
    expect(events).toContainEqual(expect.objectContaining({ type: 'Normal' }));
  });

  test('says why an object is left alone', async () => {
    await cluster.kubectl('annotate', 'chaosschedule/office-hours', 'zeroloop.dev/paused=true');
    expect((await explain()).stdout).toMatch(/ignored: paused by zeroloop.dev\/paused[\s\S]*sweeps pass it over/);
    const outside = await cli(['explain', 'work/login'], undefined, { ZEROLOOP_SELECTOR: 'team=a' });
    expect(outside.stdout).toContain('ignored: its labels do not match ZEROLOOP_SELECTOR');
  });

  test('fails for an object that is stalled or absent', async () => {
    expect(await cli(['explain', 'inspectplan/nightly'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/stalled: .*schedule/),
    });
    expect(await cli(['explain', 'work/nothing'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('does not exist'),
    });
  });
});
