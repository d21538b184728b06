// One cluster goes through an install's whole life, so the tests here run in order.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { examine } from '../../cli/doctor/examine.ts';
import * as kinds from '../../cli/doctor/kinds.ts';
import { builtInFunctions } from '../../cli/functions.ts';
import { openHome } from '../../cli/kit/index.ts';
import { otherClusterRbacOf } from '../../cli/manifests/rbac.ts';
import { remoteRbacOf } from '../../cli/manifests/relay.ts';
import { eventually, startCluster } from '../../cli/testing/index.ts';
import { Application, ResourceTracker } from '../../functions/application/kinds.ts';
import { InspectPlan } from '../../functions/inspect-plan/kinds.ts';
import { AppliedWork, FINALIZER, Work } from '../../functions/work/kinds.ts';
import { defineKind } from '../../shared/index.ts';
import { PingSource } from '../../shared/runtime/alarm-format.ts';
import { knativeCrds } from '../knative/crds.ts';
import { KNATIVE, kustomize } from '../knative/kustomize.ts';
import { alarm, deployment, namespace, setAllReady, setReady } from './doctor-fixtures.ts';
import { zeroloop } from './support.ts';

const ConfigMap = defineKind({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true });
const Secret = defineKind({ apiVersion: 'v1', kind: 'Secret', plural: 'secrets', namespaced: true });
const STAMP = 'zeroloop.dev/managed-by';
const MINUTE = 60_000;
const sourceOf = (name) => builtInFunctions.find(({ definition }) => definition.name === name);
const documented = [
  ...readFileSync(new URL('../../docs/commands/doctor.md', import.meta.url), 'utf8').matchAll(/^zeroloop (.*)/gm),
].map(([, line]) => line.split(' '));
let cluster, api, install, proxy, viaProxy;

const cli = (...args) => zeroloop(args, { env: { KUBECONFIG: cluster.kubeconfig } });
const get = (kind, name, within = namespace) => api.get(kind.unchecked, { name, namespace: within });
const names = async (kind, options = { namespace }) =>
  (await api.list(kind, options)).map(({ metadata }) => metadata.name);
const patch = async (kind, name, changes, within) => api.patch(kind.unchecked, await get(kind, name, within), changes);

/** All that did not pass, as lines. */
async function troubles(chosen, more = {}) {
  const flags = { kubeconfig: cluster.kubeconfig, zeroloopNamespace: namespace, ...more };
  const results = await examine({ home: openHome(flags), flags, known: builtInFunctions, names: chosen, onCheck() {} });
  return results.flatMap(({ check, findings, reason }) => {
    for (const { mend } of findings) expect(mend).toMatch(/\w.*\.$/);
    return reason ? [`${check} unchecked: ${reason}`] : findings.map(({ problem }) => `${check}: ${problem}`);
  });
}

const finds = (name, ...patterns) =>
  eventually(async () => expect(await troubles([name])).toEqual(patterns.map((one) => expect.stringMatching(one))));

/** Creates an object for the length of one test. */
async function plant(manifest) {
  const [object] = await cluster.apply([manifest]);
  const kind = await api.discover(object);
  onTestFinished(() => api.delete(kind, object));
  return object;
}

/** Deletes, or changes, a part of the install for the length of one test. */
async function spoil(kind, name, change) {
  const shipped = install.find((one) => one.kind === kind.kind && one.metadata.name === name);
  const replace = async (manifest) => {
    const live = await get(kind, name);
    if (live) await api.delete(kind, live);
    if (!manifest) return;
    await cluster.apply([manifest]);
    if (kind.apiVersion.includes('knative')) await setReady(api, kind, name);
  };
  const changed = change && structuredClone(shipped);
  change?.(changed);
  await replace(changed);
  onTestFinished(() => replace(shipped));
}

const setEnv = (name, ...variables) =>
  spoil(kinds.Service, name, ({ spec }) => spec.template.spec.containers[0].env.push(...variables));

function later(ms) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

const work = (name, metadata = {}) => ({
  apiVersion: Work.apiVersion,
  kind: 'Work',
  metadata: { name, namespace: 'default', ...metadata },
  spec: { workload: { manifests: [] } },
});

beforeAll(async () => {
  [cluster, install] = await Promise.all([
    startCluster({ functions: builtInFunctions, controllers: ['garbagecollector'] }),
    kustomize(KNATIVE),
  ]);
  api = cluster.api;
  proxy = await cluster.proxy();
  await cluster.kubectl('create', 'serviceaccount', 'admin');
  await cluster.kubectl(
    'create',
    'clusterrolebinding',
    'admin',
    '--clusterrole=cluster-admin',
    '--serviceaccount=default:admin',
  );
  viaProxy = await cluster.controlPlane.kubeconfigFor({ name: 'admin', namespace: 'default' }, { server: proxy.url });
});
afterAll(() => cluster?.stop());

describe('doctor, before an install', () => {
  test('finds that Knative is missing, and nothing once it is there', async () => {
    await finds('work', /^knative: .*serving\.knative\.dev/, /^knative: .*Broker.*Trigger.*ApiServerSource/);
    await cluster.controlPlane.installCrds(knativeCrds());
    expect(await troubles([])).toEqual([]);
  });

  test('finds a missing CRD and a missing namespace', async () => {
    const Widget = defineKind({ apiVersion: 'example.com/v1', kind: 'Widget', plural: 'widgets', namespaced: true });
    const permissions = [
      { kind: ConfigMap, verbs: ['get'], namespace: 'nowhere' },
      { kind: { ...Widget, kind: 'Extra' }, verbs: ['get'], optional: true },
    ];
    const known = [{ definition: { name: 'widget', for: Widget, permissions }, entry: '' }];
    const flags = { kubeconfig: cluster.kubeconfig };
    const results = await examine({ home: openHome(flags), flags, known, names: [], onCheck() {} });
    expect(results.flatMap(({ findings }) => findings.map(({ problem }) => problem))).toEqual([
      'Widget (example.com/v1) is not served',
      expect.stringContaining('the namespace nowhere'),
    ]);
  });

  test('says what the caller may not install, and what it could not check', async () => {
    await cluster.kubectl('create', 'serviceaccount', 'reader');
    const kubeconfig = await cluster.controlPlane.kubeconfigFor({ name: 'reader', namespace: 'default' });
    expect(await troubles(['work'], { kubeconfig })).toEqual([
      expect.stringMatching(/^install unchecked: .*forbidden/),
    ]);
    const resources = 'services.serving.knative.dev,triggers.eventing.knative.dev';
    await cluster.kubectl('create', 'clusterrole', 'reader', '--verb=list', `--resource=${resources}`);
    await cluster.kubectl(
      'create',
      'clusterrolebinding',
      'reader',
      '--clusterrole=reader',
      '--serviceaccount=default:reader',
    );
    const lines = await eventually(async () => {
      const found = await troubles(['work'], { kubeconfig });
      expect(found).toContain(
        'your rights: you may not get, create, patch, escalate, bind clusterroles.rbac.authorization.k8s.io',
      );
      return found;
    });
    expect(lines.at(-1)).toMatch(/^predecessor unchecked: .*forbidden/);
  });
});

describe('doctor, after an install', () => {
  beforeAll(async () => {
    await cluster.apply(install);
    await setAllReady(api);
  });

  test('finds nothing wrong with a healthy one, by the commands in the manual', async () => {
    await eventually(async () => expect(await troubles([])).toEqual([]));
    const [text, json] = await Promise.all(
      documented.filter(([name]) => name === 'doctor').map((args) => cli(...args)),
    );
    expect(text).toMatchObject({ code: 0, stdout: expect.stringContaining('No problems found.') });
    expect(JSON.parse(json.stdout).healthy).toBe(true);
  });

  test.each([
    ['broker', kinds.Broker, 'zeroloop'],
    ['source', kinds.ApiServerSource, 'zeroloop'],
    ['trigger', kinds.Trigger, 'remedy'],
    ['service', kinds.Service, 'remedy'],
    ['sweep', PingSource, 'remedy-sweep'],
  ])('finds a %s that is not Ready', async (check, kind, name) => {
    onTestFinished(() => setReady(api, kind, name));
    await setReady(api, kind, name, { status: 'False', reason: 'Broken' });
    await finds('remedy', `^${check}: .* is not Ready: Broken`);
  });

  test("exits with 1, gives the mend, and lets no cluster's text steer the terminal", async () => {
    onTestFinished(() => setReady(api, kinds.Broker, 'zeroloop'));
    await setReady(api, kinds.Broker, 'zeroloop', { status: 'False', message: '\x1b[2J' });
    const { code, stdout } = await cli('doctor', 'remedy');
    expect(code).toBe(1);
    expect(stdout).toContain('kubectl -n zeroloop describe brokers.eventing.knative.dev zeroloop');
    expect(stdout).not.toContain('\x1b');
    expect(await cli('doctor', 'remdy')).toMatchObject({ code: 2, stderr: expect.stringContaining('mean remedy?') });
  });

  test.each([
    ['a missing Service', () => spoil(kinds.Service, 'remedy'), /^service: Service remedy does not exist/],
    ['a missing account', () => spoil(kinds.ServiceAccount, 'remedy'), /^permissions: .*remedy does not exist/],
    [
      'a change that Knative has not seen',
      async () => {
        await spoil(kinds.Trigger, 'remedy', () => {});
        await patch(kinds.Trigger, 'remedy', { spec: { delivery: { retry: 1 } } });
      },
      /^trigger: .*latest change/,
    ],
    [
      'a right that the function lacks',
      () =>
        spoil(
          kinds.ClusterRole,
          'zeroloop:remedy',
          (role) => (role.rules = role.rules.filter(({ resources }) => resources[0] !== 'clusters/status')),
        ),
      /^permissions: .* may not patch clusters.cluster.karmada.io\/status$/,
    ],
    [
      'no right to alarms',
      () => spoil(kinds.RoleBinding, 'remedy:alarms'),
      /^permissions: .*pingsources.* in zeroloop$/,
    ],
    [
      'a right that the source lacks',
      () => spoil(kinds.ClusterRole, 'zeroloop:remedy:source', ({ rules }) => rules[0].verbs.pop()),
      /^source permissions: .* may not watch clusters/,
    ],
    [
      'a kind on the source that is not served',
      () =>
        spoil(kinds.ApiServerSource, 'zeroloop', ({ spec }) =>
          spec.resources.push({ apiVersion: 'a.io/v1', kind: 'B' }),
        ),
      /^source kinds: the source lists B \(a.io\/v1\)/,
    ],
    [
      'a kind that is not on the source',
      () =>
        spoil(
          kinds.ApiServerSource,
          'zeroloop',
          ({ spec }) => (spec.resources = spec.resources.filter(({ kind }) => kind !== 'Remedy')),
        ),
      /^source kinds: the source does not watch Remedy/,
    ],
    [
      'a deadline beyond the time-out',
      () => setEnv('remedy', { name: 'ZEROLOOP_DEADLINE', value: '5m' }),
      /^settings: timeoutSeconds/,
    ],
    [
      'an instance that gets no events',
      () => setEnv('remedy', { name: 'ZEROLOOP_INSTANCE', value: 'b' }),
      /^settings: ZEROLOOP_INSTANCE is b/,
    ],
  ])('finds %s', async (_, cause, pattern) => {
    await cause();
    await finds('remedy', pattern);
  });

  const unchecked = ['permissions', 'alarms', 'predecessor'].map((check) => `^${check} unchecked`);

  test('finds a bad setting, and does not pass the checks that need it', async () => {
    await setEnv('remedy', { name: 'ZEROLOOP_TIMEZONE', value: 'Mars/Base' });
    await finds('remedy', /^settings: ZEROLOOP_TIMEZONE: "Mars\/Base"/, ...unchecked);
  });

  test("finds a setting's missing Secret, and never quotes one", async () => {
    await setEnv('remedy', { name: 'ZEROLOOP_TIMEZONE', valueFrom: { secretKeyRef: { name: 'zone', key: 'zone' } } });
    await finds('remedy', /^settings: .*Secret zone, which does not exist/, ...unchecked);
    await plant({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'zone', namespace },
      stringData: { zone: 'hush' },
    });
    await finds('remedy', /^settings: ZEROLOOP_TIMEZONE: (?!.*hush)/, ...unchecked);
    const status = await cli('status', 'remedy');
    expect(status).toMatchObject({ code: 1, stderr: expect.stringMatching(/ZEROLOOP_TIMEZONE: (?!.*hush)/) });

    await setEnv('work', {
      name: 'ZEROLOOP_WATCH_NAMESPACES',
      valueFrom: { secretKeyRef: { name: 'zone', key: 'token' } },
    });
    await patch(Secret, 'zone', { stringData: { token: 'hush/hush' } });
    const uninstall = await cli('uninstall', 'work', '--yes');
    expect(uninstall).toMatchObject({ code: 2, stderr: expect.stringMatching(/WATCH_NAMESPACES: (?!.*hush)/) });
  });

  test('finds an account that the function may not act as', async () => {
    await setEnv('work', { name: 'ZEROLOOP_WORK_SERVICE_ACCOUNT', value: 'default/deployer' });
    await finds('work', /^permissions: .* may not impersonate serviceaccounts deployer in default/);
  });

  test('finds that a function which authenticates senders may not review tokens', async () => {
    const settings = { ZEROLOOP_OIDC_AUDIENCE: 'remedy', ZEROLOOP_OIDC_SUBJECTS: 'system:serviceaccount:zeroloop:a' };
    await setEnv('remedy', ...Object.entries(settings).map(([name, value]) => ({ name, value })));
    await finds('remedy', /^permissions: .* may not create tokenreviews/);
  });

  test("checks a relayed function's cluster only when given its kubeconfig", async () => {
    await setEnv('remedy', { name: 'ZEROLOOP_OBJECTS_KUBECONFIG', value: '/etc/zeroloop/objects/kubeconfig' });
    await plant({ ...deployment('remedy-relay', 'zeroloop'), metadata: { name: 'remedy-relay', namespace } });
    const needsFlag = (check) => `^${check} unchecked: .*--objects-kubeconfig`;
    await finds('remedy', /^relay: .*no ready pod/, ...['CRDs', 'objects permissions', 'predecessor'].map(needsFlag));
    const lines = await troubles(['remedy'], { objectsKubeconfig: await cluster.kubeconfigFor(sourceOf('remedy')) });
    expect(lines.slice(1)).toEqual(
      ['clusters', 'remedies'].map((plural) => expect.stringContaining(`may not watch ${plural}`)),
    );
  });

  test('finds an alarm that never became Ready, and one that is overdue', async () => {
    await plant(alarm('remedy', 'soon', new Date(Date.now() + 10 * MINUTE)));
    later(2 * MINUTE);
    await finds('remedy', /^alarms: alarms are not Ready.*soon/);
    await setReady(api, PingSource, 'soon');
    await finds('remedy');
    vi.setSystemTime(Date.now() + 20 * MINUTE);
    await finds('remedy', /^alarms: alarms are overdue: soon/);
  });

  test.each([
    ['chaos-schedule', 'example.com:5000/litmus/chaos-scheduler:3', {}, true],
    ['chaos-schedule', 'litmus/chaos-scheduler:3', { replicas: 0 }, false],
    ['remedy', 'karmada/karmada-controller-manager', {}, true],
    ['remedy', 'karmada/karmada-controller-manager', { args: ['--controllers=*,-remedy'] }, false],
  ])('%s beside a Deployment of %s with %j: %s', async (name, image, options, isFound) => {
    await plant(deployment('go', image, options));
    await finds(name, ...(isFound ? [/^predecessor: .* is running \(Deployment default\/go\)/] : []));
  });

  test('lets KubeEye run beside plans that were handed over', async () => {
    await plant(deployment('go', 'kubesphere/kubeeye-controller:v1'));
    await plant({ apiVersion: InspectPlan.apiVersion, kind: 'InspectPlan', metadata: { name: 'nightly' }, spec: {} });
    await finds('inspect-plan', /^predecessor: .*also works on nightly/);
    await patch(InspectPlan, 'nightly', { spec: { suspend: true } });
    await finds('inspect-plan');
  });

  test("finds a leader's Lease until it runs out", async () => {
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    const spec = { holderIdentity: 'vela-1', leaseDurationSeconds: 600, renewTime };
    await plant({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: 'kubevela', namespace: 'vela-system' },
      spec,
    });
    await finds('application', /^predecessor: .*Lease vela-system\/kubevela, held by vela-1/);
    later(11 * MINUTE);
    await finds('application');
  });

  test("finds another controller's writes to status since the install, for an hour", async () => {
    await plant(work('fought'));
    const write = (manager, reason) => {
      const condition = {
        type: 'Applied',
        status: 'True',
        reason,
        message: '',
        lastTransitionTime: '2020-01-01T00:00:00Z',
      };
      const body = JSON.stringify({ status: { conditions: [condition] } });
      return cluster.kubectl(
        'patch',
        'work',
        'fought',
        '--subresource=status',
        '--type=merge',
        `--field-manager=${manager}`,
        '-p',
        body,
      );
    };
    await write('controller', 'Before');
    await spoil(kinds.Service, 'work', () => {});
    await finds('work');
    // Times in managedFields are whole seconds.
    const installedAt = Date.parse((await get(kinds.Service, 'work')).metadata.creationTimestamp);
    await eventually(() => expect(Date.now()).toBeGreaterThan(installedAt + 1000));
    await write('zeroloop', 'Ours');
    await finds('work');
    await write('controller', 'After');
    await finds('work', /^predecessor: .*default\/fought \(by controller at /);
    later(61 * MINUTE);
    await finds('work');
  });
});

describe('uninstall', () => {
  const APP_FINALIZERS = ['app.oam.dev/resource-tracker-finalizer', 'app.oam.dev/orphan-resource'];
  const finalizersOf = async (kind, name) => (await get(kind, name, 'default')).metadata.finalizers;
  const watched = async () => (await get(kinds.ApiServerSource, 'zeroloop')).spec.resources.map(({ kind }) => kind);
  const proxied = (...args) => cli('uninstall', '--kubeconfig', viaProxy, ...args);
  const writes = () => proxy.calls.filter(({ method }) => method !== 'GET');
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }, child) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: child, namespace: 'default', ownerReferences: [{ apiVersion, kind, name, uid }] },
  });

  beforeAll(async () => {
    const held = (instance, ...more) => ({ finalizers: [FINALIZER, ...more], annotations: { [STAMP]: instance } });
    const tracker = (name) => ({
      apiVersion: ResourceTracker.apiVersion,
      kind: 'ResourceTracker',
      metadata: {
        name,
        labels: { 'app.oam.dev/name': name, 'app.oam.dev/namespace': 'default' },
        finalizers: ['resourcetracker.core.oam.dev/finalizer'],
      },
      spec: { applicationGeneration: 1 },
    });
    const [dying, ledger] = await cluster.apply([
      work('dying', held('blue')),
      {
        apiVersion: AppliedWork.apiVersion,
        kind: 'AppliedWork',
        metadata: { name: 'ledger' },
        spec: { workName: 'dying', workNamespace: 'default' },
      },
      work('ours', held('blue', 'example.com/other')),
      work('theirs', held('work')),
      work('unstamped', { finalizers: [FINALIZER] }),
      {
        apiVersion: Application.apiVersion,
        kind: 'Application',
        metadata: {
          name: 'shop',
          namespace: 'default',
          finalizers: APP_FINALIZERS,
          annotations: { [STAMP]: 'application' },
        },
        spec: { components: [] },
      },
      {
        apiVersion: Application.apiVersion,
        kind: 'Application',
        metadata: {
          name: 'handed-over',
          namespace: 'default',
          finalizers: APP_FINALIZERS,
          annotations: { [STAMP]: 'application', 'app.oam.dev/controller-version-require': 'v1.10' },
        },
        spec: { components: [] },
      },
      tracker('handed-over'),
      tracker('shop'),
      tracker('foreign'),
      alarm('blue', 'of-blue', new Date()),
      alarm('chaos-schedule', 'of-chaos', new Date()),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'mine', namespace } },
    ]);
    await cluster.apply([ownedBy(dying, 'child'), ownedBy(ledger, 'delivered')]);
    await api.delete(Work, dying);
    const service = structuredClone(
      install.find(({ kind, metadata }) => kind === 'Service' && metadata.name === 'work'),
    );
    service.spec.template.spec.containers[0].env.push({ name: 'ZEROLOOP_INSTANCE', value: 'blue' });
    await cluster.apply([service]);
  });

  test('previews without writing', async () => {
    const { code, stdout } = await proxied();
    expect(code).toBe(0);
    for (const line of [
      /delete +pingsource\/of-blue/,
      /release +work\/ours/,
      /release +resourcetracker\/shop/,
      /keep +work\/unstamped/,
      /delete +broker/,
    ]) {
      expect(stdout).toMatch(line);
    }
    expect(proxy.calls.length).toBeGreaterThan(0);
    expect(writes()).toEqual([]);
  });

  test('changes nothing if it cannot reach the objects, or tell them from those of a namesake', async () => {
    await setEnv('inspect-plan', { name: 'ZEROLOOP_OBJECTS_KUBECONFIG', value: '/etc/zeroloop/objects/kubeconfig' });
    expect(await proxied('--yes')).toMatchObject({ code: 2, stderr: expect.stringContaining('--objects-kubeconfig') });
    const namesake = install.find(({ kind, metadata }) => kind === 'Service' && metadata.name === 'application');
    await plant({ ...namesake, metadata: { ...namesake.metadata, namespace: 'default' } });
    expect(await proxied('application', '--yes')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('same instance'),
    });
    expect(writes()).toEqual([]);
  });

  test("keeps the Broker for a Trigger of the user's, whatever its labels", async () => {
    const { apiVersion, kind, spec } = install.find((one) => one.kind === 'Trigger');
    const labels = { 'app.kubernetes.io/component': 'audit' };
    await plant({ apiVersion, kind, spec, metadata: { name: 'audit', namespace, labels } });
    expect((await cli('uninstall')).stdout).toMatch(/keep +broker.*audit uses it/);
  });

  test('knows a namesake whose instance is in a ConfigMap', async () => {
    const { metadata, ...service } = structuredClone(
      install.find(({ kind, metadata }) => kind === 'Service' && metadata.name === 'work'),
    );
    await plant({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'twin', namespace: 'default' },
      data: { ZEROLOOP_INSTANCE: 'blue' },
    });
    service.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'twin' } }];
    await plant({ ...service, metadata: { ...metadata, namespace: 'default' } });
    expect(await cli('uninstall', 'work')).toMatchObject({ code: 2, stderr: expect.stringContaining('same instance') });
  });

  test('removes one function and leaves the others healthy, by the commands in the manual', async () => {
    for (const args of documented.filter(([name]) => name === 'uninstall')) expect((await cli(...args)).code).toBe(0);
    expect(await names(kinds.Service)).toEqual(['application', 'inspect-plan', 'remedy', 'work']);
    expect(await names(PingSource)).toEqual([
      'application-sweep',
      'inspect-plan-sweep',
      'of-blue',
      'remedy-sweep',
      'work-sweep',
    ]);
    expect((await watched()).filter((kind) => kind.startsWith('Chaos'))).toEqual([]);
    await setAllReady(api);
    await finds('remedy');
  });

  test('waits for the pods, and finishes after an interruption', async () => {
    const labels = { 'serving.knative.dev/service': 'work' };
    const spec = { containers: [{ name: 'function', image: 'zeroloop' }] };
    const [pod] = await cluster.apply([
      { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'draining', namespace, labels }, spec },
    ]);
    expect(await cli('uninstall', 'work', '--yes', '--timeout=1ms')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('pods of work'),
    });
    expect(await get(kinds.Service, 'work')).toBeUndefined();
    expect(await finalizersOf(Work, 'ours')).toContain(FINALIZER);
    for (const other of [['--instance=work'], ['--instance=blue', '-n', 'shop']]) {
      const { code, stderr } = await cli('uninstall', 'work', '--yes', ...other);
      expect([code, stderr]).toEqual([2, expect.stringContaining('another scope is unfinished')]);
    }

    await api.delete(kinds.Pod, pod);
    proxy.fail({ method: 'PATCH', path: '/works/ours' }, 409);
    proxy.cut({ method: 'DELETE', path: '/clusterroles/' }, { times: Infinity });
    expect((await proxied('work', '--yes')).code).toBe(1);
    proxy.reset();
    expect((await proxied('work', '--yes')).code).toBe(0);
    expect(await finalizersOf(Work, 'ours')).toEqual(['example.com/other']);
    expect(await get(PingSource, 'of-blue')).toBeUndefined();
    await eventually(async () => expect(await get(Work, 'dying', 'default')).toBeUndefined());
  });

  test('keeps finalizers when asked, and clears them later by instance', async () => {
    expect((await cli('uninstall', '--keep-finalizers', '--yes')).code).toBe(0);
    expect(await finalizersOf(Application, 'shop')).toEqual(APP_FINALIZERS);
    expect((await cli('uninstall', 'application', '--instance=application', '--yes')).code).toBe(0);
    expect(await finalizersOf(Application, 'shop')).toBeUndefined();
    expect(await finalizersOf(ResourceTracker, 'shop')).toBeUndefined();
    for (const name of ['foreign', 'handed-over']) expect(await finalizersOf(ResourceTracker, name)).toHaveLength(1);
    expect(await finalizersOf(Application, 'handed-over')).toEqual(APP_FINALIZERS);
  });

  test('has left nothing of the install but its namespace, and writes nothing when run again', async () => {
    for (const manifest of install.filter(({ kind }) => kind !== 'Namespace')) {
      expect(await api.get(await api.discover(manifest), manifest.metadata), manifest.metadata.name).toBeUndefined();
    }
    expect(await names(ConfigMap)).toEqual(['mine']);
    proxy.reset();
    expect(await proxied('work', '--yes')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Nothing to remove'),
    });
    expect(writes()).toEqual([]);
  });

  test('leaves the accounts and rights that were given to functions in other clusters', async () => {
    const { definition } = sourceOf('work');
    const ofSpoke = remoteRbacOf(definition, { namespace }).map((one) => ({
      ...one,
      metadata: { ...one.metadata, namespace: 'default' },
    }));
    const stays = async (manifests) => {
      for (const manifest of manifests) await plant(manifest);
      expect((await cli('uninstall', 'work', '--yes')).code).toBe(0);
      for (const one of manifests) expect(await api.get(await api.discover(one), one.metadata)).toBeDefined();
    };
    await stays(ofSpoke);
    await stays(otherClusterRbacOf(definition, definition.clusters[0]));
  });

  test("by instance, releases no other spoke's Works, and deletes no other function's alarms", async () => {
    const onHub = ['uninstall', 'work', '--instance=work', '--objects-kubeconfig', cluster.kubeconfig, '--yes'];
    expect(await cli(...onHub)).toMatchObject({ code: 2, stderr: expect.stringContaining('give -n') });
    const plan = { apiVersion: InspectPlan.apiVersion, kind: 'InspectPlan', name: 'nightly' };
    await plant(alarm('work', 'of-a-plan', new Date(), plan));
    await plant(alarm('work', 'of-a-work', new Date(), { ...plan, apiVersion: Work.apiVersion, kind: 'Work' }));
    expect((await cli(...onHub, '-n', 'spoke1')).code).toBe(0);
    expect(await names(PingSource)).toEqual(expect.arrayContaining(['of-a-plan']));
    expect(await get(PingSource, 'of-a-work')).toBeUndefined();
    expect(await finalizersOf(Work, 'theirs')).toEqual([FINALIZER]);
  });

  test("clears up while the install's namespace is being deleted", async () => {
    const [doomed] = await cluster.apply([
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'doomed' } },
      work('left', { finalizers: [FINALIZER], annotations: { [STAMP]: 'green' } }),
    ]);
    await api.delete(kinds.Namespace, doomed);
    expect((await cli('uninstall', 'work', '--instance=green', '--zeroloop-namespace=doomed', '--yes')).code).toBe(0);
    expect(await finalizersOf(Work, 'left')).toBeUndefined();
  });

  test("has left workloads and others' finalizers alone, with the garbage collector running", async () => {
    const [owner] = await cluster.apply([work('control')]);
    await cluster.apply([ownedBy(owner, 'collected')]);
    await api.delete(Work, owner);
    await eventually(async () =>
      expect(await names(ConfigMap, { namespace: 'default' })).toEqual(['child', 'delivered']),
    );
    expect(await names(AppliedWork, {})).toEqual(['ledger']);
    for (const name of ['theirs', 'unstamped']) expect(await finalizersOf(Work, name)).toEqual([FINALIZER]);
  });
});
