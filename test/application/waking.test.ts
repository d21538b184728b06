import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../../cli/testing/index.ts';
import { ResourceTracker } from '../../functions/application/kinds.ts';
import { app, application, ConfigMap, Deployment, define, keyOf, markReady, readApp, startWorld } from './fixtures.ts';
import { step } from './workflow-fixtures.ts';

let cluster;
let dispatch;
beforeAll(async () => {
  cluster = await startWorld();
  // With no sweeps and no alarms but those of `timed`, only a watch can wake it.
  const drop = ({ headers, body }) => headers['ce-type'] === 'dev.knative.sources.ping' && !body.includes('"timed"');
  dispatch = await cluster.dispatch([application], { sweeps: false, drop });
});
afterAll(() => cluster?.stop());

const reaches = (name, phase) =>
  eventually(async () => expect((await readApp(cluster, name)).status.status).toBe(phase));

test("a workload's change or deletion wakes its Application, and our own writes die out", async () => {
  await cluster.apply(app('site', { components: [{ name: 'web', type: 'server' }] }));
  await eventually(async () => (await cluster.api.get(Deployment, keyOf('web'))) !== undefined);
  await dispatch.settled();
  await markReady(cluster, 'web');
  await reaches('site', 'running');
  await dispatch.settled();

  await markReady(cluster, 'web', 0);
  await reaches('site', 'unhealthy');
  await dispatch.settled();

  await cluster.kubectl('set', 'image', 'deployment/web', 'main=example.com/other:1');
  await eventually(async () => {
    const { spec } = await cluster.api.get(Deployment, keyOf('web'));
    expect(spec.template.spec.containers[0].image).toBe('example.com/server:1');
  });
  await dispatch.settled();

  const { uid } = (await cluster.api.get(Deployment, keyOf('web'))).metadata;
  await cluster.kubectl('delete', 'deployment', 'web');
  await eventually(async () => expect((await cluster.api.get(Deployment, keyOf('web'))).metadata.uid).not.toBe(uid));
  await dispatch.settled();
  expect(dispatch.runs.findLast(({ object }) => object?.name === 'site').writes).toEqual([]);
});

test('the owner of a shared object wakes the next as it leaves, whether by an edit or by its deletion', async () => {
  const rules = [{ selector: { resourceNames: ['menu'] } }];
  const policies = [{ name: 'share', type: 'shared-resource', properties: { rules } }];
  for (const text of ['cafe', 'bar', 'diner']) {
    await cluster.apply(app(text, { components: [{ name: 'menu', type: 'note', properties: { text } }], policies }));
    await reaches(text, 'running');
  }
  const menu = async () => (await cluster.api.get(ConfigMap, keyOf('menu'))).data.text;
  await dispatch.settled();
  expect(await menu()).toBe('cafe');

  await cluster.apply(app('cafe', { components: [], policies }));
  await expect.poll(menu).toBe('bar');
  await dispatch.settled();
  await cluster.kubectl('delete', 'application', 'bar');
  await expect.poll(menu).toBe('diner');
  await dispatch.settled();
  const [{ metadata }] = await cluster.api.list(ResourceTracker, { labels: { 'app.oam.dev/name': 'diner' } });
  expect(Object.keys(metadata.labels).join()).not.toContain('awaits');
});

test('a definition that arrives late wakes the Application that names it', async () => {
  await cluster.apply(app('early', { components: [{ name: 'first', type: 'latecomer' }] }));
  await reaches('early', 'rendering');
  await dispatch.settled();
  await cluster.apply(define('Component', 'latecomer', 'output: {apiVersion: "v1", kind: "ConfigMap"}'));
  await reaches('early', 'running');
});

test('a tracker that is deleted wakes its Application, which tracks its objects again', async () => {
  await cluster.apply(app('tracked', { components: [{ name: 'record', type: 'note' }] }));
  await reaches('tracked', 'running');
  await dispatch.settled();
  const trackers = () => cluster.api.list(ResourceTracker, { labels: { 'app.oam.dev/name': 'tracked' } });
  const [{ metadata }] = await trackers();
  await cluster.kubectl('delete', 'resourcetracker', metadata.name, '--wait=false');
  await eventually(async () => expect((await trackers()).map((one) => one.metadata.uid)).not.toContain(metadata.uid));
  expect(await trackers()).toMatchObject([{ spec: { managedResources: [{ name: 'record' }] } }]);
  await dispatch.settled();
  await reaches('tracked', 'running');
  expect(await cluster.api.get(ConfigMap, keyOf('record'))).toBeDefined();
});

test('an alarm ends a timed suspend, and becoming running wakes the Applications that wait for it', async () => {
  const flow = (name, type, properties) =>
    app(name, { components: [], workflow: { steps: [step('s', type, properties)] } });
  await cluster.apply(flow('patient', 'depends-on-app', { name: 'timed' }));
  await reaches('patient', 'runningWorkflow');
  await dispatch.settled();
  await cluster.apply(flow('timed', 'suspend', { duration: '2s' }));
  await reaches('timed', 'running');
  await reaches('patient', 'running');
  await dispatch.settled();
  const [{ metadata }] = await cluster.api.list(ResourceTracker, { labels: { 'app.oam.dev/name': 'patient' } });
  expect(Object.keys(metadata.labels).filter((key) => key.startsWith('zeroloop.dev/'))).toEqual([]);
});
